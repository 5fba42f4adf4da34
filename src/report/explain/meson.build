sources += files(
  'clauses.cpp',
  'entry.cpp',
  'explanation_json.cpp',
  'job.cpp',
)
