sources += files(
  'problem_log.cpp',
  'problem_tracker.cpp',
  'symptoms.cpp',
)
