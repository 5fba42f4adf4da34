unit_sources += files(
  'build_test.cpp',
  'keys_test.cpp',
  'mirror_test.cpp',
  'server_test.cpp',
  'upkeep_test.cpp',
)
