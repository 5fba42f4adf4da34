sources = files(
  'budget.cpp',
  'election.cpp',
  'entry_rules.cpp',
  'gate.cpp',
  'health.cpp',
  'known_schedds.cpp',
  'needed_pilots.cpp',
  'optional_schedds.cpp',
  'second_writers.cpp',
  'surplus.cpp',
  'takeover.cpp',
)
