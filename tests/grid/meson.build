grid_sources = files('job_pool.cpp', 'run.cpp', 'scenarios.cpp')

# Shared as sources, since a library would be one more unit for every test run to compile.
unit_sources += grid_sources + files('grid_test.cpp')
executable(
  'run-grid',
  grid_sources,
  '../planner/frontend.cpp',
  '../planner/snapshots.cpp',
  'main.cpp',
  include_directories: '..',
  dependencies: library['cycle'],
  build_by_default: false,
)
