#!/usr/bin/env bash
# Fuzzes each target for $1 seconds. A finding lands in tests/fuzz/corpus, where it fails the unit
# tests until it is mended, and then stays as a test.
set -uo pipefail
status=0
for seeds in tests/fuzz/corpus/*/; do
  target=$(basename "$seeds") work=build/fuzzing/corpus/$(basename "$seeds")
  [[ ${2:-$target} == "$target" ]] || continue
  mkdir -p "$work"
  FUZZ_TARGET=$target build/fuzzing/tests/fuzz-parsers -max_total_time="${1:-600}" -timeout=30 -max_len=8192 \
    -rss_limit_mb=1024 -malloc_limit_mb=512 \
    -artifact_prefix="$seeds" "$work" "$seeds" >"$work.log" 2>&1 || status=1
  echo "$target: $(tail -1 "$work.log") ($work.log)"
done
exit $status
