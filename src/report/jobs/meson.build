sources += files(
  'group_supply.cpp',
  'jobs_report.cpp',
  'unjudged.cpp',
  'unmatched.cpp',
  'verdicts.cpp',
)
