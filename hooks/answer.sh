# shellcheck shell=sh disable=SC2154
# Answers a hook without the engine.

# refuse_and_exit TEXT: refuses a tool call, and shows TEXT to the user on other hooks.
refuse_and_exit() {
  # With quotes, backslashes and control characters gone, it is a JSON string. BSD's, GNU's and
  # BusyBox's tr all repeat the last character of the second set; BusyBox's has no `[c*]`.
  _text=$(printf '%s' "$1" | LC_ALL=C PATH=$_utilities tr '"\\\001-\037' "'/ " 2>/dev/null) ||
    _text="CPO can't start. Run cpo doctor, or start Claude Code with CPO_ON_ERROR=pass."
  case $_agent:$_event in
    gemini:BeforeTool | gemini:PreToolUse) printf '{"decision":"deny","reason":"%s"}\n' "$_text" ;;
    copilot:PermissionRequest) printf '{"behavior":"deny","message":"%s"}\n' "$_text" ;;
    *:PreToolUse | *:PreSkillShellCommand)
      printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"%s",' "$_text" "$_event"
      printf '"permissionDecision":"deny","permissionDecisionReason":"%s"}}\n' "$_text"
      ;;
    *:PermissionRequest)
      printf '{"hookSpecificOutput":{"hookEventName":"%s",' "$_event"
      printf '"decision":{"behavior":"deny","message":"%s"}}}\n' "$_text"
      ;;
    *:tool.check) printf '{"verdict":"deny","reason":"%s"}\n' "$_text" ;;
    *:SessionStart | *:UserPromptSubmit | *:BeforeAgent | *:Stop | *:AfterAgent)
      printf '{"systemMessage":"%s"}\n' "$_text"
      ;;
    *) printf '%s\n' "$_text" >&2 ;;
  esac
  exit 0
}
