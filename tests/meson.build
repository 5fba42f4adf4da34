cxx.has_header('doctest/doctest.h', required: true)

unit_sources = files(
  'unit/main.cpp',
)
subdir('unit/stage')

executable('unit-tests', unit_sources, dependencies: core)
