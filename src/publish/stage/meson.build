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
  'edits.cpp',
  'file_server.cpp',
  'folder.cpp',
  'index.cpp',
  'inventory.cpp',
  'level.cpp',
  'mirror.cpp',
  'parameters.cpp',
  'peer_server.cpp',
  'renew.cpp',
  'served_files.cpp',
  'sharing.cpp',
  'stage.cpp',
)
