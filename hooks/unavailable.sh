# shellcheck shell=sh disable=SC2154
# The answer when the engine can't start. Sourced by launch.sh, and exits.

# shellcheck source=hooks/fail_open.sh
. "$_root/hooks/fail_open.sh"
# shellcheck source=hooks/answer.sh
. "$_root/hooks/answer.sh"

[ -n "$_cause" ] || read -r _cause <"$_data/install.failed"

if fails_open; then
  printf "cpo: can't start: %s\n" "$_cause" >&2
  exit 0
fi

_product=$_agent
[ "$_agent" != claude ] || _product='Claude Code'
_way_out="To go on unchecked, start $_product with CPO_ON_ERROR=pass."
if is_managed; then
  _way_out="Only your administrator can let them go on unchecked, in $_managed/cpo.toml."
fi
refuse_and_exit "CPO can't start: ${_cause%.}. Mend that and the next tool call installs CPO's\
 runtime afresh; $_root/bin/cpo doctor checks it from a terminal. Until then tool calls are\
 refused. $_way_out"
