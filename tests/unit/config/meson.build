unit_sources += files(
  'config_test.cpp',
  'ha_test.cpp',
  'tiers_test.cpp',
)
