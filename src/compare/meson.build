core_sources += files(
  'causes.cpp',
  'comparison.cpp',
  'live.cpp',
  'request.cpp',
  'tally.cpp',
)
