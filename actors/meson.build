actor_sources = files(
  'children.cpp',
  'factory.cpp',
  'group.cpp',
  'planning.cpp',
  'pool.cpp',
  'publisher.cpp',
  'reads.cpp',
  'runtime.cpp',
  'schedd.cpp',
  'storage.cpp',
  'supervisor.cpp',
  'writes.cpp',
)
