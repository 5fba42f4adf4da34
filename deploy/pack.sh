#!/usr/bin/env bash
# pack.sh deb|rpm BUILD OUTPUT: packs a finished build into the folder OUTPUT, and prints the package's path.
set -euo pipefail
umask 022
here=$(dirname "$(readlink -f "$0")")
format=$1 build=$(readlink -f "$2") output=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/tree

# Nothing that is installed knows its prefix, so the build that serves /usr/local serves /usr too.
meson install -C "$build" --no-rebuild --strip --quiet --destdir "$work/installed" >&2
binary=$(find "$work/installed" -path '*/bin/glidepath')
mkdir "$tree"
mv "${binary%/bin/glidepath}" "$tree/usr"
gzip -9n "$tree/usr/share/man/man1/glidepath.1"
install -D -m 644 "$here/debian/glidepath.yaml" "$tree/etc/glidepath/glidepath.yaml"
version=$("$tree/usr/bin/glidepath" --version | cut -d' ' -f2)

case $format in
  deb) env -C "$work" "$here/debian/make_deb.sh" "$tree" "$version" ;;
  rpm) env -C "$work" "$here/rpm/make_rpm.sh" "$tree" "$version" "$build" ;;
esac >&2

mkdir -p "$output"
rm -f "$output"/glidepath*."$format"
mv "$work"/glidepath*."$format" "$output"
echo "$output"/glidepath*."$format"
