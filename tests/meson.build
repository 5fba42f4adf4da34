cxx.has_header('doctest/doctest.h', required: true)

unit_sources = files(
  'fuzz/targets.cpp',
  'support/plain_matching.cpp',
  'unit/classad_test.cpp',
  'unit/compare_test.cpp',
  'unit/condor_test.cpp',
  'unit/config_test.cpp',
  'unit/corpus_test.cpp',
  'unit/gate_test.cpp',
  'unit/main.cpp',
  'unit/matching_test.cpp',
  'unit/planner_test.cpp',
  'unit/processes_test.cpp',
  'unit/records_test.cpp',
  'unit/service_test.cpp',
)
subdir('unit/credentials')
subdir('unit/monitor')
subdir('unit/stage')

executable('unit-tests', unit_sources, cpp_pch: '../pch/core.hpp', dependencies: core)

executable(
  'fuzz-parsers',
  'fuzz/main.cpp',
  'fuzz/targets.cpp',
  link_args: '-fsanitize=fuzzer',
  dependencies: core,
  build_by_default: false,
)

executable('fake-tools', 'bench/fake_tools.cpp', build_by_default: false)

executable('run-conformance', 'conformance/main.cpp', 'conformance/scenario.cpp', dependencies: core)
executable('run-translations', 'differential/main.cpp', dependencies: core)

executable(
  'simulate',
  'simulation/fake_tools.cpp',
  'simulation/harness.cpp',
  'simulation/main.cpp',
  'simulation/model.cpp',
  'simulation/oracle.cpp',
  'simulation/run.cpp',
  cpp_pch: '../pch/core.hpp',
  dependencies: actors,
)
