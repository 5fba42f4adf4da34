# shellcheck shell=bash
# Completion for glidepath. It asks --help, so it always fits the binary.

_glidepath() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=() help value choices
  COMPREPLY=()
  ((COMP_CWORD == 1)) || command=("${COMP_WORDS[1]}")
  help=$("$program" "${command[@]}" --help 2>/dev/null) || return 0
  # What the previous word takes, if it is an option that takes anything.
  value=$(sed -nE 's/^ {2,6}(-[^ ]*) ([A-Z][^ :]*(:\{.*\})?)( .*|:[^ ].*)?$/,\1, \2/p' <<<"$help" |
    grep -F -- ",$previous," | cut -d' ' -f2)

  if [[ $value == *:\{*\} ]]; then
    choices=$(tr ',{}' ' ' <<<"${value#*:}")
  elif [[ $value =~ ^(FILE|DIR)$ || (-z $value && $word != -* && $help == *Positionals:*) ]]; then
    compopt -o default 2>/dev/null
    return 0
  elif [[ -n $value ]]; then
    return 0
  elif ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    choices=$(sed -nE 's/^  ([a-z][a-z-]*).*/\1/p' <<<"$help")
  else
    choices=$(sed -nE 's/^ {2,6}(-[a-zA-Z],)?(--[a-z-]+).*/\2/p' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _glidepath glidepath
