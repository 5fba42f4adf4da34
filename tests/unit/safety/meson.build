unit_sources += files(
  'election_test.cpp',
  'gate_test.cpp',
  'needed_pilots_test.cpp',
)
