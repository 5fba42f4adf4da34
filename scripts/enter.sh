#!/usr/bin/env bash
# The half of enter_root (environment.sh) that runs inside the new namespaces.
set -euo pipefail
root=$1 checkout=$2 isolation=$3 uid=$4 gid=$5
shift 5

if [[ $checkout == /usr/* ]]; then
  mkdir -p "$root$checkout"
  mount --rbind "$checkout" "$root$checkout"
fi
# Other accounts can then run the binary, even from a checkout in a closed home folder.
mkdir -p "$checkout/build/release"
mount --bind "$checkout/build/release" "$root/usr/local/bin"
mount --bind "$root/etc" /etc
mount --rbind "$root/usr" /usr

export PATH=/usr/local/bin:/usr/bin:/usr/sbin
hash -r
cd "$checkout"
[[ $isolation == shared ]] || ip link set lo up
((uid == 0)) || set -- unshare --map-user="$uid" --map-group="$gid" "$@"
exec "$@"
