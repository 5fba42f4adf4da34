sources = files(
  'budget.cpp',
  'entry_rules.cpp',
  'gate.cpp',
  'health.cpp',
  'known_schedds.cpp',
  'needed_pilots.cpp',
  'optional_schedds.cpp',
  'surplus.cpp',
)
