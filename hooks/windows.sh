# shellcheck shell=sh disable=SC2154
# The answer on native Windows, where the engine doesn't run. Sourced by launch.sh, and exits.

# shellcheck source=hooks/fail_open.sh
. "$_root/hooks/fail_open.sh"
# shellcheck source=hooks/answer.sh
. "$_root/hooks/answer.sh"

_cause="CPO doesn't run on native Windows"
_way_out='It works in WSL: start Claude Code there.'

if is_managed && ! fails_open; then
  refuse_and_exit "$_cause. Your administrator requires it, so tool calls are refused. $_way_out"
fi
if [ "$_event" = SessionStart ]; then
  printf '{"systemMessage":"%s, so nothing is guarded. %s"}\n' "$_cause" "$_way_out"
fi
exit 0
