project(
  'glidepath',
  'cpp',
  version: '0.6.0',
  meson_version: '>=1.3',
  # One unit for each folder, since most of a source's cost is the headers and templates that its neighbours use too.
  default_options: ['cpp_std=c++23', 'warning_level=2', 'werror=true', 'unity=on', 'unity_size=1000'],
)

cxx = meson.get_compiler('cpp')

# Requests must equal GlideinWMS's to the last pilot, and a fused multiply-add rounds differently.
add_project_arguments('-ffp-contract=off', language: 'cpp')

# Static, because the shared library's name changes with every HTCondor release.
classad = [
  cxx.find_library('classad', static: true, has_headers: ['classad/classad.h']),
  dependency('libpcre2-8'),
]

# The outside libraries of each folder that has any.
outside = {
  'base': classad + [
    dependency('boost'),
    dependency('fmt'),
    dependency('libcrypto'),
    dependency('libcurl'),
    dependency('nlohmann_json'),
    dependency('threads'),
  ],
  'config': dependency('yaml-cpp'),
  'records': dependency('libzstd'),
  'actors': cxx.find_library('caf_core', has_headers: ['caf/fwd.hpp']),
  'migrate': dependency('libxml-2.0'),
  'daemon': dependency('libsystemd'),
  'cli': dependency('CLI11'),
}

subdir('actors')
subdir('src')

caf_for_tsan = static_library('caf_for_tsan', 'tests/support/caf_for_tsan.cpp', build_by_default: false)
glidepath = executable(
  'glidepath',
  'src/cli/main.cpp',
  dependencies: library['cli'],
  link_whole: get_option('b_sanitize') == 'thread' ? caf_for_tsan : [],
  install: true,
)
subdir('deploy')
subdir('tests')
