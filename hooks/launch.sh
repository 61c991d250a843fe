#!/bin/sh
# launch.sh HOOK [PYTHON]: answers one hook. PYTHON, if given, already has CPO installed.
# The quick ways come first: nothing to do, then a warm worker, then the engine in a new process.
# Every process started here is paid for on each hook, hence the builtins.

hook=${1-}
python=${2-}
case $0 in /*) root=$0 ;; *) root=$PWD/$0 ;; esac
root=${root%/hooks/*}
data=${CLAUDE_PLUGIN_DATA:-${CLAUDE_CONFIG_DIR:-${HOME-}/.claude}/cpo}
case ${CLAUDE_CODE_SESSION_ID-} in
  '' | *[!A-Za-z0-9-]*) run=$data/run/shared ;;
  *) run=$data/run/$CLAUDE_CODE_SESSION_ID ;;
esac
newline='
'

# $run/idle lists the unwatched hooks, and checks with this that no policy file has changed since.
# Its twin is an empty file with the mtime that the policy file had.
unchanged() {
  [ "$run/$taken" -nt "$1" ] && [ -e "$1" ] && [ -e "$run/$2" ] &&
    ! [ "$1" -nt "$run/$2" ] && ! [ "$1" -ot "$run/$2" ]
}

send_request() {
  printf '%s\0' "$hook" "$call" "$root" "${BASH:-/bin/sh}" &&
    export -p &&
    printf '\0%s\0' "$payload"
}

# Sets $out, $err and $status from one worker's reply. The pipes serve this call alone.
ask_worker() {
  # Opening both ends first never blocks. Dropping the spare one makes a dead worker an error.
  command exec 3<>"$pipes.in" 4>"$pipes.in" 3<&- 5<>"$pipes.out" 6<"$pipes.out" || return
  call=$$-${pipes##*/}
  # The timer is the reply pipe's only writer, so its end is an end of file.
  sleep 1 >&5 &
  timer=$!
  exec 5>&-
  (
    trap '' PIPE
    send_request || { [ -e "$pipes.claim" ] && kill -9 "$timer"; }
  ) >&4 &
  sender=$!
  exec 4>&-
  out='' err='' reply=''
  while IFS= read -r reply <&6; do
    case $reply in
      o*) out=$out${reply#o}$newline ;;
      e*) err=$err${reply#e}$newline ;;
      *) break ;;
    esac
  done
  exec 6<&-
  case $reply in
    x*) status=${reply#x} && kill -9 "$timer" ;;
    h) kill -9 "$timer" "$sender" ;;
    # The timer ran out, so the worker is stuck; if the sender ended it, the worker is gone already.
    *) wait "$timer" && kill -9 "$worker" "$sender" ;;
  esac
  wait "$sender" "$timer"
}

try_workers() {
  for slot in 1 2 3 4; do
    if ! { [ -f "$run/$slot" ] && read -r worker pipes <"$run/$slot"; }; then
      continue
    fi
    pipes=$run/$pipes
    set -C
    true >"$pipes.claim"
    claimed=$?
    set +C
    if [ "$claimed" = 0 ] && [ -p "$pipes.in" ]; then
      ask_worker
      return
    fi
  done
}

run_engine() {
  printf '%s' "$payload" | "$python" -I -S "$root/hooks/main.py" hook "$hook" "$call" "$run" "$root"
  # Python exits with 2 by accident too, so a meant refusal comes as 3.
  status=$?
  case $status in
    0) exit 0 ;;
    3) exit 2 ;;
  esac
}

# shellcheck source=/dev/null
if [ -O "$run" ] && [ -r "$run/idle" ] && command . "$run/idle" 2>/dev/null; then
  exec cat >/dev/null
fi

# One byte over the limit is enough for the engine to refuse.
payload=$(head -c 16777217)
call='' status=''

# shellcheck source=hooks/runtime.sh
. "$root/hooks/runtime.sh"
if ! runtime_ready; then
  # The host allows SessionEnd 1.5 s, and a failing install must not hold up every line shown.
  case $hook in
    SessionStart | PreToolUse | PreSkillShellCommand | PermissionRequest) ;;
    SessionEnd) exit 0 ;;
    *) [ -e "$data/install.failed" ] && . "$root/hooks/unavailable.sh" ;;
  esac
  install_runtime || . "$root/hooks/unavailable.sh"
fi

if [ "${CPO_WORKER-}" != 0 ] && [ "${#payload}" -lt 1000000 ] && [ -O "$run" ]; then
  try_workers 2>/dev/null
  if [ -n "$status" ]; then
    printf '%s' "$err" >&2
    printf '%s' "$out"
    exit "$status"
  fi
fi

run_engine
if [ "$status" = 75 ] && repair_runtime; then
  run_engine
fi
cause="the engine ended with status $status"
. "$root/hooks/unavailable.sh"
