unit_sources += files(
  'classad_test.cpp',
  'processes_test.cpp',
)
