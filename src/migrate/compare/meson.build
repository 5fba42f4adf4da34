sources += files(
  'agreement.cpp',
  'causes.cpp',
  'comparison.cpp',
  'live.cpp',
  'request.cpp',
)
