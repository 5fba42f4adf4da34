#!/usr/bin/env bash
# pack.sh BUILD OUTPUT: packs a finished build as OUTPUT/glidepath_VERSION_ARCH.deb, and prints that path.
set -euo pipefail
umask 022
here=$(dirname "$(readlink -f "$0")")
build=$1 output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/glidepath

# Nothing that is installed knows its prefix, so the build that serves /usr/local serves /usr too.
meson install -C "$build" --no-rebuild --strip --quiet --destdir "$work/installed" >&2
binary=$(find "$work/installed" -path '*/bin/glidepath')
mkdir -p "$tree/DEBIAN"
mv "${binary%/bin/glidepath}" "$tree/usr"
gzip -9n "$tree/usr/share/man/man1/glidepath.1"
install -D -m 644 "$here/glidepath.yaml" "$tree/etc/glidepath/glidepath.yaml"

needed_libraries() (
  cd "$work"
  printf 'Source: glidepath\n\nPackage: glidepath\nArchitecture: any\n' >debian/control
  # In the root that ./dev unpacks, dpkg's database is the host's and describes another release.
  if [[ -f /etc/dpkg/shlibs.unpacked ]]; then
    grep -vE ' (lib32|libx32|libc6-)' /etc/dpkg/shlibs.unpacked >debian/shlibs.local
    mkdir database
    export DPKG_ADMINDIR=$work/database
  fi
  dpkg-shlibdeps -O "$tree/usr/bin/glidepath" | sed 's/^shlibs:Depends=//'
)

version=$("$tree/usr/bin/glidepath" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
libraries=$(needed_libraries)
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@LIBRARIES@/$libraries/" \
  -e "s/@SIZE@/$(du -sk "$tree" | cut -f1)/" "$here/control.in" >"$tree/DEBIAN/control"
install -m 755 "$here"/{postinst,prerm,postrm} "$tree/DEBIAN"
echo /etc/glidepath/glidepath.yaml >"$tree/DEBIAN/conffiles"
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$output/glidepath_${version}_$architecture.deb
mkdir -p "$output"
rm -f "$output"/glidepath_*.deb
dpkg-deb --root-owner-group -Zgzip --build "$tree" "$package" >/dev/null
echo "$package"
