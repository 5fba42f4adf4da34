sources += files(
  'clauses.cpp',
  'entries_for_job.cpp',
  'entry.cpp',
  'explanation_json.cpp',
  'job.cpp',
  'lots.cpp',
)
