unit_sources += files(
  'config_test.cpp',
)
