#!/bin/bash
# Runs on the pilot: copies one level's constants, its start expression among them, into glidein_config.
# usage: load_constants.sh GLIDEIN_CONFIG client|client_group
glidein_config=$1
key=GLIDECLIENT_CONSTS_FILE
[[ $2 == client ]] || key=GLIDECLIENT_GROUP_CONSTS_FILE

setting() { sed -n "s/^$1 //p" "$glidein_config" | tail -n 1; }

# Without its start expression a pilot would take any job, so it must not go on.
give_up() {
  echo "load_constants.sh: $1" >&2
  report=$(setting ERROR_GEN_PATH)
  [[ ! -x $report ]] || "$report" -error load_constants.sh Corruption "$1"
  exit 1
}

# shellcheck source=/dev/null
source "$(setting ADD_CONFIG_LINE_SOURCE)" || give_up "cannot load the pilot's gconfig_add"
constants=$(setting "$key")
[[ -f $constants && -r $constants ]] || give_up "$key names no readable file"

while IFS= read -r line; do
  name=${line%% *}
  gconfig_add "$name" "${line#*$'\t'}" </dev/null || give_up "cannot set $name"
done <"$constants"

report=$(setting ERROR_GEN_PATH)
[[ ! -x $report ]] || "$report" -ok load_constants.sh
exit 0
