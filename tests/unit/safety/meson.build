unit_sources += files(
  'gate_test.cpp',
)
