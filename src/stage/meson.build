fs = import('fs')
configure_file(
  input: 'pilot_scripts.hpp.in',
  output: 'pilot_scripts.hpp',
  configuration: {
    'check_blacklist': fs.read('pilot/check_blacklist.sh'),
    'load_constants': fs.read('pilot/load_constants.sh'),
  },
)

core_sources += files(
  '../config/staged_attrs.cpp',
  '../config/staged_files.cpp',
  '../config/staging.cpp',
  '../config/staging_checks.cpp',
  '../http/fetch.cpp',
  '../http/file_server.cpp',
  '../http/server.cpp',
  '../http/site.cpp',
  '../http/url.cpp',
  'folder.cpp',
  'level.cpp',
  'names.cpp',
  'parameters.cpp',
  'renew.cpp',
  'sharing.cpp',
  'stage.cpp',
)
