unit_sources += files(
  'fixture.cpp',
  'keys_test.cpp',
  'renewer_test.cpp',
  'requests_test.cpp',
  'vectors_test.cpp',
)
