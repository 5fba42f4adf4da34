unit_sources += files(
  'gate_test.cpp',
  'needed_pilots_test.cpp',
)
