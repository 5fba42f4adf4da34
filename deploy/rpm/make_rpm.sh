#!/usr/bin/env bash
# make_rpm.sh TREE VERSION BUILD: makes the RPM for EL9 in the current folder, which is for scratch.
#
# The program is linked again from BUILD's objects, against the glibc 2.34 and the libraries in $EL9_LIBRARIES
# (see scripts/conda.sh). So a symbol that they lack stops the packaging, and not the service.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
tree=$1 version=$2 build=$3
private=$tree/usr/lib64/glidepath notices=$tree/usr/share/doc/glidepath/bundled
sysroot=$EL9_LIBRARIES/x86_64-conda-linux-gnu/sysroot
mkdir -p "$private" "$notices"

from_debian() { clang -print-file-name="$1"; }

# bundle LIBRARY NOTICE: for those that EL9 has in another version, or not at all.
bundle() {
  local soname
  soname=$(objdump -p "$1" | awk '$1 == "SONAME" { print $2 }')
  strip -o "$private/$soname" "$1"
  install -m 644 "$2" "$notices/${soname%%.so*}"
}
bundle "$EL9_LIBRARIES/lib/libstdc++.so" "$EL9_LIBRARIES/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
bundle "$(from_debian libcaf_core.so)" /usr/share/doc/libcaf-dev/copyright
bundle "$(from_debian libfmt.so)" /usr/share/doc/libfmt-dev/copyright
bundle "$(from_debian libyaml-cpp.so)" /usr/share/doc/libyaml-cpp-dev/copyright
install -m 644 /usr/share/doc/condor-dev/copyright "$notices/libclassad"

clang -std=gnu17 -O2 -Wall -Werror -fPIE --sysroot="$sysroot" -c "$here/compat.c"
# An RPATH, unlike the newer RUNPATH, also serves the bundled libraries.
# shellcheck disable=SC2016 # the loader expands $ORIGIN
clang++ -o "$tree/usr/bin/glidepath" --sysroot="$sysroot" --gcc-install-dir="$(dirname "$(from_debian libgcc.a)")" \
  -nostdlib++ -Wl,--strip-all,--as-needed,-z,relro,-z,now,--disable-new-dtags,-rpath,'$ORIGIN/../lib64/glidepath' \
  "$build"/glidepath.p/*.o -Wl,--start-group "$build"/src/lib*.a -Wl,--end-group "$(from_debian libclassad.a)" \
  compat.o "$private"/* "$EL9_LIBRARIES"/lib/lib{crypto.so.3,curl.so.4,pcre2-8.so.0,systemd.so.0,xml2.so.2,zstd.so.1} \
  -L"$EL9_LIBRARIES/lib" -Wl,-rpath-link,"$sysroot/lib64:$EL9_LIBRARIES/lib"

bundled=$(find "$private" -type f -printf '%f|' | sed 's/[.+]/[&]/g; s/|$//')
rpmbuild --quiet -bb --define "_topdir $PWD/rpm" --define "tree $tree" --define "glidepath_version $version" \
  --define "bundled $bundled" --define '_binary_payload w9.gzdio' "$here/glidepath.spec"
mv rpm/RPMS/*/glidepath-*.rpm .
