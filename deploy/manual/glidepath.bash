# shellcheck shell=bash
# Completion for glidepath. It asks --help, so it always fits the binary.

_glidepath() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 help choices
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    help=$("$program" --help 2>/dev/null)
  else
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
    # After an option that takes a value, only a path can be offered.
    case $(sed -nE "s/^  (-[^ ]*) ([A-Z]+)( .*)?$/,\1, \2/p" <<<"$help" | grep -F -- ",$previous,") in
      '') ;;
      *' FILE' | *' DIR') compopt -o default 2>/dev/null; return 0 ;;
      *) return 0 ;;
    esac
  fi

  if [[ $word == -* ]] || { ((COMP_CWORD > 1)) && [[ $help != *Positionals:* ]]; }; then
    choices=$(sed -nE 's/^  (-[a-zA-Z],)?(--[a-z-]+).*/\2/p' <<<"$help")
  elif ((COMP_CWORD == 1)); then
    choices=$(sed -nE 's/^  ([a-z][a-z-]*).*/\1/p' <<<"$help")
  else
    compopt -o default 2>/dev/null
    return 0
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _glidepath glidepath
