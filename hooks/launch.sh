#!/bin/sh
# launch.sh HOOK [PYTHON]: answers one hook. PYTHON, if given, already has CPO installed.
# The quick ways come first: nothing to do, then a warm worker, then the engine in a new process.
# Every process started here is paid for on each hook, hence the builtins.
# shellcheck disable=SC2030,SC2317

{ set +x; } 2>/dev/null
# A shell's own errors end it with 2, which the host would take for a refusal, of a prompt too.
_status=''
trap '[ "$?" != 2 ] || [ "$_status" = 2 ] || exit 1' EXIT

_hook=${1-}
_python=${2-}
case $0 in /* | [A-Za-z]:* | \\*) _root=$0 ;; *) _root=$PWD/$0 ;; esac
_root=${_root%[/\\]hooks[/\\]*}
# shellcheck source=hooks/shell.sh
. "$_root/hooks/shell.sh"

_data=${CLAUDE_PLUGIN_DATA:-${CLAUDE_CONFIG_DIR:-${HOME-}/.claude}/cpo}
# Another agent is named in the hook, as in codex:PreToolUse. If it runs Claude Code's hooks
# uninvited, a variable that only its hooks get gives it away.
case $_hook:${COPILOT_PROJECT_DIR:+copilot}:${GEMINI_SESSION_ID:+gemini} in
  *:*:*:*) _agent=${_hook%%:*} ;;
  *:copilot:*) _agent=copilot ;;
  *::gemini) _agent=gemini ;;
  *) _agent=claude ;;
esac
_event=${_hook#*:}
# shellcheck source=hooks/windows.sh
[ -z "$_powershell" ] || . "$_root/hooks/windows.sh"
case $_agent:${CLAUDE_CODE_SESSION_ID-} in
  claude: | claude:*[!A-Za-z0-9-]*) _run=$_data/run/shared ;;
  claude:*) _run=$_data/run/$CLAUDE_CODE_SESSION_ID ;;
  # Workers hold nothing of a session, so one set can serve all those of the agent's process.
  *) _run=$_data/run/$_agent-$PPID ;;
esac

# $_run/idle lists the unwatched hooks, and checks with the next four that no policy has changed.

# unchanged FILE TWIN: the twin is an empty file with the mtime that FILE had.
unchanged() {
  # shellcheck disable=SC2154
  [ "$_run/$_taken" -nt "$1" ] && [ -e "$1" ] && [ -e "$_run/$2" ] &&
    ! [ "$1" -nt "$_run/$2" ] && ! [ "$1" -ot "$_run/$2" ]
}

# has_bundles FOLDER COUNT
has_bundles() {
  set -- "$2" "$1"/*.toml
  if [ -e "$2" ]; then [ "$1" = $(($# - 1)) ]; else [ "$1" = 0 ]; fi
}

# has_text TEXT FILE...: whether the files, end to end, hold TEXT.
has_text() {
  [ "$(shift && PATH=$_utilities && exec cat -- "$@")" = "$1" ]
}

# has_no_snapshot FOLDER: whether every call of this session has had its result.
has_no_snapshot() {
  set -- "$1/${CLAUDE_CODE_SESSION_ID-}"*
  ! [ -e "$1" ]
}

# Sets $_payload, once. One byte over the limit is enough for the engine to refuse.
read_payload() {
  [ -n "$_has_payload" ] || _payload=$(export LC_ALL=C PATH="$_utilities" && exec head -c 16777217)
  _has_payload=1
}

# The fields of LauncherRequest in cpo_plugin/worker/pipes.py, each ended by a NUL.
send_request() {
  printf '%s\0' "$_hook" "$_call" "$_root" &&
    export -p &&
    printf '\0%s\0' "$_payload"
}

# Ends the timer and the sender, once: later their ids may be those of other processes.
stop_helpers() {
  [ -n "$_timer" ] || return 0
  kill -9 "$_timer" "$_sender"
  wait "$_timer" "$_sender"
  _timer=''
}

# `read` takes a byte at a time, so a long output is left to cat. Its end shows that it is whole.
read_long_output() {
  _out=$(PATH=$_utilities && exec cat <&6)
  case $_out in *"${_newline}x0") _out=${_out%x0} _status=0 ;; esac
}

# Sets $_out, $_err and $_status from one worker's reply. The request goes to descriptor 4, and the
# reply comes from 6. Descriptors 3 and 5 are the other ends of those pipes.
ask_worker() {
  if ! { [ -p "$_pipes.in" ] && [ -p "$_pipes.out" ]; }; then
    # The worker has just left, so opening its pipes made plain files.
    PATH=$_utilities rm -f "$_pipes.in" "$_pipes.out" "$_pipes.claim"
    return
  fi
  # This wakes the worker, which gets ready while the payload is read.
  echo >&4
  # With no spare reader, writing to a dead worker is an error.
  exec 3<&-
  read_payload
  _call=$$-${_pipes##*/}
  # Unless the worker opens the reply pipe, the timer is its only writer, and so ends the wait.
  LC_ALL=C PATH=$_utilities sleep 1 >&5 &
  _timer=$!
  exec 5>&-
  (
    trap '' PIPE
    send_request || { [ -e "$_pipes.claim" ] && kill -9 "$_timer"; }
  ) >&4 &
  _sender=$!
  exec 4>&-
  _out='' _err='' _reply=''
  while IFS= read -r _reply <&6; do
    case $_reply in
      o*) _out=$_out${_reply#o}$_newline ;;
      e*) _err=$_err${_reply#e}$_newline ;;
      w) stop_helpers ;;
      p) _has_programs=1 && echo 1<>"$_pipes.in" ;;
      *) break ;;
    esac
  done
  case $_reply in
    x*) _status=${_reply#x} ;;
    l) stop_helpers && read_long_output ;;
    h) ;;
    # The worker is stuck if the timer ran out and its pipes are still there. If the sender ended
    # the timer, or the pipes are gone, so is the worker, and its id may be another's by now.
    *) [ -n "$_timer" ] && wait "$_timer" && [ -p "$_pipes.in" ] && kill -9 "$_worker" ;;
  esac
  stop_helpers
}

# Claims the first free worker and asks it. $_status stays empty if none answers.
try_workers() {
  for _slot in 1 2 3 4; do
    if ! { [ -f "$_run/$_slot" ] && read -r _worker _pipes <"$_run/$_slot"; }; then
      continue
    fi
    _pipes=$_run/$_pipes
    set -C
    true >"$_pipes.claim"
    _claimed=$?
    set +C
    if [ "$_claimed" = 0 ] && [ -p "$_pipes.in" ]; then
      # Opening both ends of a pipe never blocks. `exec` is no way to do it: a failure would end
      # the shell, and `command exec`, which prevents that, crashes bash 3.2.
      # shellcheck disable=SC2094
      ask_worker 3<>"$_pipes.in" 4>"$_pipes.in" 5<>"$_pipes.out" 6<"$_pipes.out"
      return
    fi
  done
}

# Runs the engine in a new process, and exits with its answer. Returns only if it failed.
run_engine() {
  read_payload
  printf '%s' "$_payload" |
    "$_python" -I -S "$_root/hooks/main.py" hook "$_hook" "$_run" "$_root" "$_call"
  # Python exits with 2 by accident too, so a meant refusal comes as 3.
  _ended=$?
  case $_ended in
    0) exit 0 ;;
    3) _status=2 && exit 2 ;;
  esac
}

# shellcheck source=/dev/null
if [ -O "$_run" ] && [ -r "$_run/idle" ] && { command . "$_run/idle"; } 2>/dev/null; then
  # Loading a locale is a good part of a small utility's start.
  export LC_ALL=C PATH="$_utilities"
  exec cat >/dev/null
fi

_call='' _cause='' _has_payload='' _has_programs=''

# shellcheck source=hooks/runtime.sh
. "$_root/hooks/runtime.sh"

if ! runtime_ready; then
  read_payload
  # An open session keeps its hooks. A new one that has them is meant to.
  if [ "$_event" != SessionStart ] && was_uninstalled; then
    case $_event in
      UserPromptSubmit | Stop) echo '{"systemMessage":"CPO was uninstalled, so no rule holds."}' ;;
    esac
    exit 0
  fi
  # The host allows SessionEnd 1.5 s, and a failing install must not hold up every line shown.
  case $_event in
    SessionStart | BeforeTool | PreToolUse | PreSkillShellCommand | PermissionRequest) ;;
    SessionEnd) exit 0 ;;
    *) [ -e "$_data/install.failed" ] && . "$_root/hooks/unavailable.sh" ;;
  esac
  install_runtime || . "$_root/hooks/unavailable.sh"
fi

if [ "${CPO_WORKER-}" != 0 ] && [ -O "$_run" ]; then
  try_workers 2>/dev/null
  if [ -n "$_status" ]; then
    printf '%s' "$_err" >&2
    printf '%s' "$_out"
    exit "$_status"
  fi
fi

if [ -n "$_has_programs" ]; then
  # Another attempt would run them twice.
  _cause="the engine was ended while it ran a policy's program"
else
  run_engine
  if [ "$_ended" = 75 ] && repair_runtime; then
    run_engine
  fi
fi
_cause=${_cause:-the engine ended with status $_ended}
# shellcheck source=hooks/unavailable.sh
. "$_root/hooks/unavailable.sh"
