unit_sources += files(
  'classad_test.cpp',
  'evaluator_test.cpp',
  'hung_files_test.cpp',
  'processes_test.cpp',
)
