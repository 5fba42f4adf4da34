sources = files(
  'control_protocol.cpp',
  'control_server.cpp',
  'deployment.cpp',
  'dry_run.cpp',
  'host.cpp',
  'job_search.cpp',
  'service.cpp',
  'stage_copier.cpp',
  'systemd.cpp',
)
