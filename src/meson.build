core_sources = files(
  'classad/expression.cpp',
  'classad/functions.cpp',
  'classad/library.cpp',
  'classad/value.cpp',
  'config/config.cpp',
  'config/expressions.cpp',
  'config/limits.cpp',
  'config/load.cpp',
  'config/reader.cpp',
  'config/sources.cpp',
  'util/crypto.cpp',
  'util/files.cpp',
  'util/log.cpp',
  'util/text.cpp',
  'util/time.cpp',
)
subdir('stage')

core = declare_dependency(
  link_with: static_library('core', core_sources, dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)
