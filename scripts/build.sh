#!/usr/bin/env bash
# build.sh KIND [TARGET...]: brings those targets of build/KIND up to date, or all that are built by default.
set -euo pipefail
kind=$1 folder=build/$1
shift

checked=(-Ddebug=false -Db_lundef=false)
asan=("${checked[@]}" -Doptimization=1 '-Db_sanitize=address,undefined')
strict='-g1 -fno-sanitize-recover=all -fno-omit-frame-pointer'
case $kind in
  release) options=(--buildtype=release) ;;
  sanitized) options=("${asan[@]}" "-Dcpp_args=$strict") ;;
  fuzzing) options=("${asan[@]}" "-Dcpp_args=$strict -fsanitize=fuzzer-no-link") ;;
  # Too few tests use this one to repay optimising it.
  threads) options=("${checked[@]}" -Doptimization=0 -Db_sanitize=thread "-Dcpp_args=$strict") ;;
esac

exec </dev/null >&2
mkdir -p "$folder"
exec 9>"$folder.lock"
flock 9
# Meson keeps a folder's first options for good, so a folder that was set up with others starts afresh.
if [[ $(cat "$folder/dev.options" 2>/dev/null) != "${options[*]}" ]]; then
  find "$folder" -mindepth 1 -delete
  CXX=clang++ CXX_LD=mold meson setup "${options[@]}" "$folder" >"$folder/setup.log" || { cat "$folder/setup.log"; exit 1; }
  echo "${options[*]}" >"$folder/dev.options"
fi
[[ $(ninja -C "$folder" -n "$@") != *'no work to do'* ]] || exit 0
echo "dev: building ($kind)"
ninja -C "$folder" -j "$(nproc)" --quiet "$@"
