sources = files(
  'build_report.cpp',
  'group_report.cpp',
  'ha_report.cpp',
  'headline.cpp',
  'last_answer.cpp',
  'observer.cpp',
  'pool_use.cpp',
  'status_json.cpp',
  'stored_json.cpp',
  'tier_report.cpp',
)
subdir('accounting')
subdir('explain')
subdir('health')
subdir('jobs')
subdir('monitor')
