sources += files(
  'meter.cpp',
  'start_finder.cpp',
  'stopwatch.cpp',
  'usage_report.cpp',
  'usage_store.cpp',
  'wait_meter.cpp',
  'waits.cpp',
)
