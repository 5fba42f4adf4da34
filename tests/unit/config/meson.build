unit_sources += files(
  'config_test.cpp',
  'tiers_test.cpp',
)
