project(
  'glidepath',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.3',
  default_options: ['cpp_std=c++23', 'warning_level=2', 'werror=true'],
)

cxx = meson.get_compiler('cpp')

# Requests must equal GlideinWMS's to the last pilot, and a fused multiply-add rounds differently.
add_project_arguments('-ffp-contract=off', language: 'cpp')

add_project_arguments(cxx.get_supported_arguments('-fpch-instantiate-templates'), language: 'cpp')

caf = cxx.find_library('caf_core', has_headers: ['caf/fwd.hpp'])

# Static, because the shared library's name changes with every HTCondor release.
classad = [
  cxx.find_library('classad', static: true, has_headers: ['classad/classad.h']),
  dependency('libpcre2-8'),
]

libraries = [
  classad,
  dependency('boost'),
  dependency('fmt'),
  dependency('libcrypto'),
  dependency('libsystemd'),
  dependency('libxml-2.0'),
  dependency('libzstd'),
  dependency('nlohmann_json'),
  dependency('threads'),
  dependency('yaml-cpp'),
]

subdir('src')
subdir('actors')
glidepath = executable('glidepath', cli_sources, dependencies: [actors, dependency('CLI11')], cpp_pch: 'pch/core.hpp', install: true)
subdir('deploy')
subdir('tests')
