unit_sources += files(
  'records_test.cpp',
)
unit_sources += record_schema
