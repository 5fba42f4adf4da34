unit_sources += files(
  'records_test.cpp',
)
