unit_sources += files(
  'bad_ads_test.cpp',
  'condor_test.cpp',
)
