unit_sources += files(
  'condor_test.cpp',
)
