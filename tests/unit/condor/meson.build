unit_sources += files(
  'condor_test.cpp',
  'screen_test.cpp',
)
