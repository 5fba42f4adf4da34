#!/usr/bin/env bash
# make_deb.sh TREE VERSION: makes the Debian package in the current folder, which is for scratch.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
tree=$1 version=$2
mkdir "$tree/DEBIAN" debian

needed_libraries() (
  printf 'Source: glidepath\n\nPackage: glidepath\nArchitecture: any\n' >debian/control
  # In the root that ./dev unpacks, dpkg's database is the host's and describes another release.
  if [[ -f /etc/dpkg/shlibs.unpacked ]]; then
    grep -vE ' (lib32|libx32|libc6-)' /etc/dpkg/shlibs.unpacked >debian/shlibs.local
    mkdir database
    export DPKG_ADMINDIR=$PWD/database
  fi
  dpkg-shlibdeps -O "$tree/usr/bin/glidepath" | sed 's/^shlibs:Depends=//'
)

libraries=$(needed_libraries)
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$(dpkg --print-architecture)/; s/@LIBRARIES@/$libraries/" \
  -e "s/@SIZE@/$(du -sk "$tree" | cut -f1)/" "$here/control.in" >"$tree/DEBIAN/control"
install -m 755 "$here"/{postinst,prerm,postrm} "$tree/DEBIAN"
echo /etc/glidepath/glidepath.yaml >"$tree/DEBIAN/conffiles"
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group -Zgzip --build "$tree" . >/dev/null
