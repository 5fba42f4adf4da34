unit_sources += files(
  'accounting_test.cpp',
  'explain_test.cpp',
  'ha_report_test.cpp',
  'health_test.cpp',
  'monitor_test.cpp',
  'status_test.cpp',
  'verdicts_test.cpp',
  'usage_meter_test.cpp',
  'waits_test.cpp',
)
