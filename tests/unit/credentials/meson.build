unit_sources += files(
  'earlier_ids_test.cpp',
  'fixture.cpp',
  'format_test.cpp',
  'ids_test.cpp',
  'keys_test.cpp',
  'lease_watch_test.cpp',
  'renewer_test.cpp',
  'requests_test.cpp',
  'vectors_test.cpp',
)
