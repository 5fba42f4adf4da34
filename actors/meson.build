actor_sources = files(
  'children.cpp',
  'group.cpp',
  'planning.cpp',
  'pool.cpp',
  'publisher.cpp',
  'readers.cpp',
  'reads.cpp',
  'runtime.cpp',
  'spent_files.cpp',
  'storage.cpp',
  'supervisor.cpp',
  'writes.cpp',
)
