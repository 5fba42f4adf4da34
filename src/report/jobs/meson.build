sources += files(
  'group_supply.cpp',
  'jobs_report.cpp',
  'unmatched.cpp',
  'verdicts.cpp',
)
