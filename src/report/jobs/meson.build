sources += files(
  'entry_state.cpp',
  'group_supply.cpp',
  'jobs_report.cpp',
  'unjudged.cpp',
  'unmatched.cpp',
  'verdicts.cpp',
)
