# shellcheck shell=sh
# Finds or installs CPO's Python environment. Sourced with $root, $data and $python set;
# an empty $python means that the environment is CPO's to keep.

runtime=''
if [ -z "$python" ]; then
  # The first line names these very pins, so an update that changes them gets a new folder.
  read -r _ _ runtime_id <"$root/hooks/requirements.txt"
  runtime=$data/runtime/$runtime_id
  python=$runtime/bin/python
fi

runtime_ready() {
  [ -x "$python" ] || return
  [ -z "$runtime" ] || { [ -e "$runtime/ready" ] && [ -x "$runtime/bin/shfmt" ]; }
}

repair_runtime() {
  [ -n "$runtime" ] && install_runtime
}

# Tries each Python on the PATH until one is new enough and can make an environment.
install_with_any_python() {
  install_with "${CPO_PYTHON-}"
  IFS=:
  for name in python3 'python3.[1-9][0-9]' python; do
    for folder in $PATH; do
      for candidate in "$folder"/$name; do
        install_with "$candidate"
      done
    done
  done
  install_with "$(uv python find --no-project --no-python-downloads '>=3.11' 2>/dev/null)"
  echo "${unfit:-no Python 3.11 or newer is on the PATH. Install one, or name one in CPO_PYTHON}"
  exit 1
}

install_with() {
  [ -x "$1" ] && "$1" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1 || return 0
  unfit=$("$1" -I -S "$root/hooks/install.py" "$runtime" 2>&1)
  case $? in
    0) exit 0 ;;
    4) ;;
    *) printf '%s\n' "$unfit" && exit 1 ;;
  esac
}

# On failure, $cause says why.
install_runtime() {
  if [ -z "$runtime" ]; then
    cause="$python is gone. Install CPO again and run: cpo install"
    return 1
  fi
  # Away from the project, whose files must not choose the Python or configure the installer.
  cause=$(
    exec 2>&1 </dev/null
    umask 077
    mkdir -p "$data" && cd "$data" && install_with_any_python
  ) && return
  { printf '%s\n' "$cause" >"$data/install.failed"; } 2>/dev/null
  return 1
}
