unit_sources += files(
  'bookkeeper_test.cpp',
  'carry_over_test.cpp',
  'controller_test.cpp',
  'event_log_test.cpp',
  'ledger_test.cpp',
  'read_schedule_test.cpp',
  'service_test.cpp',
  'shared_budget_test.cpp',
)
