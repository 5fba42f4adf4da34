cxx.has_header('doctest/doctest.h', required: true)

unit_sources = files('fuzz/targets.cpp', 'support/plain_matching.cpp', 'unit/corpus_test.cpp')
subdir('grid')
subdir('planner')
subdir('spending')
subdir('unit/base')
subdir('unit/cli')
subdir('unit/condor')
subdir('unit/config')
subdir('unit/credentials')
subdir('unit/cycle')
subdir('unit/demand')
subdir('unit/migrate')
subdir('unit/publish')
subdir('unit/records')
subdir('unit/report')
subdir('unit/safety')
subdir('unit/stage')

# The runner defines doctest's implementation, so no test may come before it in its unit.
runner = static_library('runner', 'unit/main.cpp', override_options: ['optimization=0'])
# Most of a test's code runs once, so optimising it would cost more than it saves.
executable(
  'unit-tests',
  unit_sources,
  link_with: runner,
  dependencies: library['cli'],
  override_options: ['optimization=0'],
)

executable(
  'fuzz-parsers',
  'fuzz/main.cpp',
  'fuzz/targets.cpp',
  link_args: '-fsanitize=fuzzer',
  dependencies: library['cli'],
  build_by_default: false,
)

executable('run-conformance', 'conformance/main.cpp', 'conformance/scenario.cpp', dependencies: library['migrate'])
executable('run-translations', 'differential/main.cpp', dependencies: library['migrate'])

executable(
  'simulate',
  'simulation/fake_host.cpp',
  'simulation/fake_tools.cpp',
  'simulation/ha/instance.cpp',
  'simulation/ha/leader_oracle.cpp',
  'simulation/ha/run.cpp',
  'simulation/ha/troubles.cpp',
  'simulation/ha/world.cpp',
  'simulation/harness.cpp',
  'simulation/main.cpp',
  'simulation/model.cpp',
  'simulation/oracle.cpp',
  'simulation/run.cpp',
  'simulation/status_oracle.cpp',
  'simulation/surplus_oracle.cpp',
  dependencies: [library['actors'], library['report']],
  link_args: '-Wl,--allow-multiple-definition',  # For the fake in simulation/main.cpp.
)
