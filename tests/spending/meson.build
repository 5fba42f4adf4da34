executable(
  'run-spending',
  '../grid/job_pool.cpp',
  '../planner/snapshots.cpp',
  'factories.cpp',
  'frontend.cpp',
  'main.cpp',
  'run.cpp',
  'scenarios.cpp',
  include_directories: '..',
  dependencies: library['cycle'],
)
