cxx.has_header('doctest/doctest.h', required: true)

unit_sources = files(
  'unit/main.cpp',
)
subdir('unit/stage')

executable('unit-tests', unit_sources, cpp_pch: '../pch/core.hpp', dependencies: core)

executable('run-conformance', 'conformance/main.cpp', 'conformance/scenario.cpp', dependencies: core)
