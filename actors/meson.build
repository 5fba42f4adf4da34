actors = declare_dependency(
  link_with: static_library(
    'actors',
    'children.cpp',
    'factory.cpp',
    'group.cpp',
    'pool.cpp',
    'runtime.cpp',
    'schedd.cpp',
    'supervisor.cpp',
    cpp_pch: '../pch/actors.hpp',
    include_directories: '..',
    dependencies: [core, caf],
  ),
  include_directories: '..',
  dependencies: [core, caf],
)
