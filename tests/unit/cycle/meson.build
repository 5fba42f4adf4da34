unit_sources += files(
  'controller_test.cpp',
  'event_log_test.cpp',
  'read_schedule_test.cpp',
  'service_test.cpp',
)
