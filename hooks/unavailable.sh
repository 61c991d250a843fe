# shellcheck shell=sh
# The answer when the engine can't start. Sourced by launch.sh, and exits.

# Whether onError = "pass" stands among the file's top-level keys.
says_pass() {
  [ -r "$1" ] || return
  while read -r line || [ -n "$line" ]; do
    case ${line%%#*} in
      '['*) break ;;
      *.onError*) ;;
      *onError*=*[\"\']pass[\"\']*) return 0 ;;
    esac
  done <"$1"
  return 1
}

is_trusted() {
  digest=$({ sha256sum <"$1" || shasum -a 256 <"$1"; } 2>/dev/null) &&
    grep -qsF "${digest%% *}" "$config/cpo/trust.json"
}

fails_open() {
  config=${CLAUDE_CONFIG_DIR:-${HOME-}/.claude}
  for managed in /etc/claude-code '/Library/Application Support/ClaudeCode' "${CLAUDE_CODE_MANAGED_SETTINGS_PATH:-/etc/claude-code}"; do
    if [ -e "$managed/cpo.toml" ] || [ -e "$managed/policies" ]; then
      says_pass "$managed/cpo.toml"
      return
    fi
  done
  settings=${CLAUDE_PROJECT_DIR-.}/.claude/cpo.toml
  [ "${CPO_ON_ERROR-}" = pass ] || says_pass "$config/cpo.toml" || { says_pass "$settings" && is_trusted "$settings"; }
}

[ -n "${cause-}" ] || read -r cause <"$data/install.failed"
text="CPO can't start: ${cause%.}. Mend that and the next tool call installs CPO's runtime afresh;"
text="$text $root/bin/cpo doctor checks it from a terminal. Until then tool calls are refused."
text="$text To go on unchecked, start Claude Code with CPO_ON_ERROR=pass."

if fails_open; then
  printf "cpo: can't start: %s\n" "$cause" >&2
  exit 0
fi

# With quotes, backslashes and control characters gone, it is a JSON string.
text=$(printf '%s' "$text" | LC_ALL=C tr '"\\\000-\037' "'[ *]" 2>/dev/null) ||
  text="CPO can't start. Run cpo doctor, or start Claude Code with CPO_ON_ERROR=pass."
case $hook in
  PreToolUse | PreSkillShellCommand)
    printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"%s",' "$text" "$hook"
    printf '"permissionDecision":"deny","permissionDecisionReason":"%s"}}\n' "$text"
    ;;
  PermissionRequest)
    printf '{"hookSpecificOutput":{"hookEventName":"%s",' "$hook"
    printf '"decision":{"behavior":"deny","message":"%s"}}}\n' "$text"
    ;;
  tool.check) printf '{"verdict":"deny","reason":"%s"}\n' "$text" ;;
  SessionStart | UserPromptSubmit | Stop) printf '{"systemMessage":"%s"}\n' "$text" ;;
  *) printf '%s\n' "$text" >&2 ;;
esac
exit 0
