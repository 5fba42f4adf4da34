sources += files(
  'not_submitted.cpp',
  'problem_log.cpp',
  'problem_tracker.cpp',
  'symptoms.cpp',
)
