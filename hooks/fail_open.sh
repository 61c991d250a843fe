# shellcheck shell=sh disable=SC2154
# Whether a failure lets a call through, for when Python can't run. This is the engine's rule
# (engine/on_error.py, policy/layers.py), and tests/worker/test_fail_open.py compares the two.

_config=${CLAUDE_CONFIG_DIR:-${HOME-}/.claude}

# is_shut FOLDER: whether it is there, but can't be entered.
is_shut() {
  [ -d "$1" ] && ! [ -x "$1" ]
}

# The administrator's folder. No variable can hide one that may have CPO's files.
for _managed in /etc/claude-code '/Library/Application Support/ClaudeCode' \
  'C:/Program Files/ClaudeCode' "${CLAUDE_CODE_MANAGED_SETTINGS_PATH:-/etc/claude-code}"; do
  if [ -e "$_managed/cpo.toml" ] || [ -e "$_managed/policies" ] || is_shut "$_managed"; then
    break
  fi
done

# read_settings FILE: sets $_on_error to the file's top-level onError, if it has one. Sets $_binds
# if the file says that, enables anything, or is nothing that we can read as settings.
read_settings() {
  _on_error='' _binds=''
  [ -e "$1" ] || [ -L "$1" ] || return 0
  if ! { [ -f "$1" ] && [ -r "$1" ]; }; then
    _binds=yes
    return 0
  fi
  # Blanks, quotes and a byte order mark make no difference to these keys.
  _lines=$(LC_ALL=C PATH=$_utilities tr -d " \t\r\"'\357\273\277" <"$1") || _binds=yes
  _key=''
  set -f
  for _line in $_lines; do
    _line=${_line%%#*}
    case $_key:$_line in
      *: | :enable=\[\]) continue ;;
      :\[options*\] | :\[programs*\]) break ;;
      :\[*) _binds=yes && break ;;
      :onError=pass | :onError=deny) _on_error=${_line#*=} _binds=yes ;;
      :enable=\[ | :version=1 | :disable=\[* | :observe=\[* | :options[.=]* | :programs[.=]*) ;;
      enable:\]) ;;
      :* | enable:*) _binds=yes ;;
    esac
    # $_key names the list that is still open.
    case $_key:$_line in
      *\] | *\]\}) _key='' ;;
      :*=\[*) _key=${_line%%=*} ;;
    esac
  done
  set +f
  [ -z "$_key" ] || _on_error='' _binds=yes
}

# Whether a managed layer is in force. If so, it alone decides.
is_managed() {
  read_settings "$_managed/cpo.toml"
  [ -z "$_binds" ] || return 0
  if is_shut "$_managed" || { [ -d "$_managed/policies" ] && ! [ -r "$_managed/policies" ]; }; then
    return 0
  fi
  for _bundle in "$_managed"/policies/[!#]*.toml; do
    if [ -e "$_bundle" ] || [ -L "$_bundle" ]; then
      return 0
    fi
  done
  return 1
}

# is_trusted FOLDER NAME: whether the trust records hold that settings file, byte for byte.
is_trusted() {
  [ -r "$_config/cpo/trust.json" ] || return
  _digest=$({ PATH=$_utilities && { sha256sum || shasum -a 256; }; } <"$1/.claude/$2") || return
  _inside=''
  while read -r _line; do
    case $_inside:$_line in
      ":\"$1\": {") _inside=yes ;;
      yes:\}*) return 1 ;;
      "yes:\".claude/$2\": \"${_digest%% *}\""*) return 0 ;;
    esac
  done <"$_config/cpo/trust.json"
  return 1
} 2>/dev/null

# in_repository FOLDER: whether it lies in one. A repository at home or above it doesn't count.
in_repository() {
  while [ -n "$1" ] && ! [ "$1" -ef "${HOME-}" ]; do
    [ ! -e "$1/.git" ] || return 0
    set -- "${1%/*}"
  done
  return 1
}

# Prints the nearest onError among the project's files, from the session's folder up to the
# repository's root. Outside a repository, only the nearest folder with policies is the project.
# `pass` counts only in a trusted file.
project_on_error() (
  CDPATH='' cd -P -- "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null || exit 0
  _folder=$PWD
  while [ -n "$_folder" ] && ! [ "$_folder/.claude" -ef "$_config" ]; do
    for _name in cpo.local.toml cpo.toml; do
      read_settings "$_folder/.claude/$_name"
      if [ "$_on_error" = deny ] || { [ "$_on_error" = pass ] && is_trusted "$_folder" "$_name"; }; then
        echo "$_on_error"
        exit 0
      fi
    done
    if [ -e "$_folder/.claude/cpo.toml" ] || [ -e "$_folder/.claude/cpo.local.toml" ] ||
      [ -e "$_folder/.claude/policies" ]; then
      in_repository "$_folder" || exit 0
    fi
    [ ! -e "$_folder/.git" ] || exit 0
    _folder=${_folder%/*}
    ! [ "$_folder" -ef "${HOME-}" ] || exit 0
  done
)

fails_open() {
  if is_managed; then
    [ "$_on_error" = pass ]
    return
  fi
  [ "${CPO_ON_ERROR-}" != pass ] || return 0
  _strongest=$(project_on_error)
  read_settings "$_config/cpo.toml"
  [ "${_strongest:-$_on_error}" = pass ]
}
