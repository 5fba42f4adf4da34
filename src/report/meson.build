sources = files(
  'entry_notes.cpp',
  'headline.cpp',
  'last_answer.cpp',
  'observer.cpp',
  'overview.cpp',
  'pool_use.cpp',
  'status_json.cpp',
  'stored_json.cpp',
)
subdir('accounting')
subdir('explain')
subdir('health')
subdir('monitor')

