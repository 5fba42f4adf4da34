fs = import('fs')
configure_file(
  input: 'pilot_scripts.hpp.in',
  output: 'pilot_scripts.hpp',
  configuration: {
    'check_blacklist': fs.read('pilot/check_blacklist.sh'),
    'load_constants': fs.read('pilot/load_constants.sh'),
  },
)

sources += files(
  'file_server.cpp',
  'folder.cpp',
  'level.cpp',
  'parameters.cpp',
  'renew.cpp',
  'served_files.cpp',
  'sharing.cpp',
  'stage.cpp',
)
