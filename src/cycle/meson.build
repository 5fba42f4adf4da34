sources = files(
  'controller.cpp',
  'decide.cpp',
  'drains.cpp',
  'event_log.cpp',
  'known_ids.cpp',
  'operator_command.cpp',
  'read_schedule.cpp',
  'saved_state.cpp',
  'schedd_directory.cpp',
  'state_writes.cpp',
  'status.cpp',
  'store.cpp',
)
