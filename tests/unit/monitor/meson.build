unit_sources += files(
  'monitor_test.cpp',
  'narrator_test.cpp',
)
