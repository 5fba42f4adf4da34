#!/usr/bin/env bash
# `format`, `lint` or `lint --changed`. See `./dev help`.
set -euo pipefail

sources() { git -c safe.directory='*' ls-files --cached --others --exclude-standard -- "$@"; }

# What is uncommitted or not on origin/main.
changed() {
  local git=(git -c safe.directory='*') base
  base=$("${git[@]}" merge-base HEAD origin/main 2>/dev/null) || { sources "$@"; return; }
  "${git[@]}" diff --name-only --diff-filter=d "$base" -- "$@"
  "${git[@]}" ls-files --others --exclude-standard -- "$@"
}

# A header is checked through the first source that includes it.
changed_sources() {
  local header
  changed '*.cpp'
  for header in $(changed '*.hpp'); do
    sources '*.cpp' | xargs grep -lF "${header#*/}\"" | sed -n 1p || true
  done
}

if [[ $1 == format ]]; then
  sources '*.cpp' '*.hpp' | xargs clang-format -i
  exit
fi

mapfile -t to_tidy < <(if [[ ${2:-} == --changed ]]; then changed_sources | sort -u; else sources '*.cpp'; fi)

status=0
echo "== clang-format"
sources '*.cpp' '*.hpp' | xargs clang-format --dry-run --Werror || status=1
echo "== includes"
python3 scripts/check_includes.py . || status=1
echo "== shellcheck"
sources '*.sh' '*.bash' dev .ci/run deploy/debian/{postinst,prerm,postrm} | xargs shellcheck --external-sources || status=1
echo "== flake8"
flake8 tests deploy scripts || status=1
echo "== mypy"
mypy --cache-dir build/mypy tests/{sandbox,bench} tests/deploy/{hosts,images,machines}.py deploy/manual scripts || status=1
echo "== clang-tidy, on ${#to_tidy[@]} files"
{ scripts/build.sh sanitized src/records/format2_generated.h && python3 scripts/tidy.py build/sanitized "${to_tidy[@]}"; } || status=1
exit $status
