unit_sources += files(
  'compare_test.cpp',
)
