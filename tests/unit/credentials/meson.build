unit_sources += files(
  'fixture.cpp',
  'ids_test.cpp',
  'keys_test.cpp',
  'renewer_test.cpp',
  'requests_test.cpp',
  'vectors_test.cpp',
)
