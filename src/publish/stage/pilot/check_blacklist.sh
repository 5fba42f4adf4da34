#!/bin/bash
# Runs on the pilot: fails it if one level's blacklist has this node's name or one of its addresses.
# usage: check_blacklist.sh GLIDEIN_CONFIG client|client_group
glidein_config=$1
key=GLIDECLIENT_BLACKLIST_FILE
[[ $2 == client ]] || key=GLIDECLIENT_GROUP_BLACKLIST_FILE

setting() { sed -n "s/^$1 //p" "$glidein_config" | tail -n 1; }

# The first word of each line, with or without its quotes.
listed() { tr -d "'\"\r" <"$blacklist" | awk 'NF && $1 !~ /^#/ { print $1 }'; }

# A node may lack any of these tools.
identities() {
  uname -n
  hostname -f
  hostname -I | tr ' ' '\n'
  getent ahosts "$(uname -n)" | awk '{ print $1 }'
} 2>/dev/null

blacklist=$(setting "$key")
report=$(setting ERROR_GEN_PATH)

# Name lookups can be slow, so an empty list skips them.
if [[ -r $blacklist && -n $(listed) ]] && match=$(identities | grep -Fix -m 1 -f <(listed)); then
  echo "check_blacklist.sh: $match is blacklisted" >&2
  [[ ! -x $report ]] || "$report" -error check_blacklist.sh WN_Resource "$match is blacklisted"
  exit 1
fi
[[ ! -x $report ]] || "$report" -ok check_blacklist.sh
exit 0
