#!/usr/bin/env bash
# Runs the test suites, and sums up their results. See `./dev help`.
set -uo pipefail
build=build/sanitized
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
export GLIDEPATH=${GLIDEPATH:-$PWD/$build/glidepath} UBSAN_OPTIONS=print_stacktrace=1

suites=()
while (($# > 0)) && [[ $1 != -- ]]; do suites+=("$1") && shift; done
(($# == 0)) || shift
((${#suites[@]} > 0)) || suites=(includes unit vectors translated simulation spending docs system threads)

simulate_side_by_side() {
  printf '%s\n' '1 100' 'ha 1 60' | xargs -P 2 -L 1 $build/tests/simulate |
    awk '/^[0-9]+ passed/ { passed += $1; failed += $3; next } { print }
         END { print passed + 0 " passed, " failed + 0 " failed" }'
}

# The system tests that depend on how a daemon is reached, and those that depend on what the tools ask and print.
connections=(tests/system/test_{collector_set,faults,reaching_schedds}.py)
replies=(tests/system/test_{grouping,harmful_ads,odd_ads,silent_advertising,silent_queries,token_files}.py)

# A test mostly waits for the service's next cycle, and uses about a quarter of a core.
run_pytest() { python3 -m pytest -q -n $((3 * $(nproc))) --maxprocesses 12 --dist loadgroup "$@"; }

under_thread_sanitizer() {
  scripts/build.sh threads glidepath &&
    GLIDEPATH=$PWD/build/threads/glidepath SANDBOX_SANITIZER=thread run_pytest -m threads "$@" tests/system
}

# What the suites need of the sanitized build.
targets() {
  printf '%s\n' "${suites[@]}" | sed -nE '
    s#^unit$#tests/unit-tests tests/planner/run-planner#p
    s#^(vectors|translated)$#tests/run-conformance#p
    s#^simulation$#tests/simulate#p
    s#^spending$#tests/spending/run-spending#p
    s#^docs$#glidepath#p
    s#^system$#glidepath tests/run-translations#p'
}

# timed NAME COMMAND...: .ci/run gathers these lines.
timed() {
  local TIMEFORMAT="-- $1 took %0R s, and %0U + %0S s of CPU"
  time "${@:2}"
}

run_suite() {
  case $1 in
    includes) python3 scripts/check_includes.py . && echo "1 passed, 0 failed" ;;
    unit) $build/tests/unit-tests "${@:2}" ;;
    vectors) xz -dcf tests/vectors/{named.jsonl,random.jsonl.xz} | $build/tests/run-conformance - ;;
    translated) xz -dcf tests/vectors/{named.jsonl,random.jsonl.xz} | $build/tests/run-conformance --python - ;;
    simulation) simulate_side_by_side ;;
    spending) $build/tests/spending/run-spending 21 21 ;; # Its worlds have long intervals, and so few cycles.
    docs) python3 -m pytest -q "${@:2}" tests/docs ;;
    system) run_pytest --durations=10 "${@:2}" tests/system ;;
    threads) under_thread_sanitizer "${@:2}" ;;
    tools-24) SANDBOX_TOOLS=$HTCONDOR_24 run_pytest "${@:2}" "${connections[@]}" "${replies[@]}" ;;
    tools-25) SANDBOX_TOOLS=$HTCONDOR_25 run_pytest "${@:2}" "${connections[@]}" "${replies[@]}" ;;
    shared-port) SANDBOX_SHARED_PORT=1 SANDBOX_TOOLS=$HTCONDOR_25 run_pytest "${@:2}" "${connections[@]}" ;;
    deploy) python3 -m pytest -v --durations=5 "${@:2}" tests/deploy ;;
    *) echo "unknown suite '$1'" && return 2 ;;
  esac
}

# The number before WORD on the suite's closing line.
count() {
  grep -E '[0-9]+ (passed|failed)' "$results/log" | grep -v 'assertions:' | tail -1 |
    grep -oE "[0-9]+ $1" | awk '{ sum += $1 } END { print sum + 0 }'
}

read -rd '' -a needed < <(targets)
((${#needed[@]} == 0)) || timed build scripts/build.sh sanitized "${needed[@]}" || exit
# This uses the core that the first suites leave idle. If it fails, its suite runs it again and shows why.
[[ " ${suites[*]:1} " != *" threads "* ]] || nice -n 10 scripts/build.sh threads glidepath &>/dev/null &

passed=0 failed=0
for suite in "${suites[@]}"; do
  [[ $suite != system ]] || wait # Daemons that compete with a compiler miss their time-outs.
  echo "== $suite"
  timed "$suite" run_suite "$suite" "$@" 2>&1 | tee "$results/log"
  status=$?
  failures=$(count '(failed|error)')
  # A suite that crashed, leaked or ran nothing has failed, whatever it printed.
  if ((failures == 0 && (status != 0 || $(count passed) == 0))); then failures=1; fi
  passed=$((passed + $(count passed))) failed=$((failed + failures))
done
echo "$passed passed, $failed failed"
((failed == 0))
