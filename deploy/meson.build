datadir = get_option('datadir')

# The commands and their options come from the binary's own help.
custom_target(
  input: ['manual/write_man_page.py', 'manual/glidepath.1.in'],
  output: 'glidepath.1',
  command: [find_program('python3'), '@INPUT@', glidepath],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

install_data('manual/glidepath.bash', rename: 'glidepath', install_dir: datadir / 'bash-completion/completions')
install_data('systemd/glidepath.service', install_dir: 'lib/systemd/system')
install_data('systemd/sysusers.conf', rename: 'glidepath.conf', install_dir: 'lib/sysusers.d')
install_data('systemd/tmpfiles.conf', rename: 'glidepath.conf', install_dir: 'lib/tmpfiles.d')

# Laid out as in the checkout, so that the links between the pages hold.
docdir = datadir / 'doc/glidepath'
install_data('../README.md', '../CHANGELOG.md', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../config', install_dir: docdir)
install_subdir(
  '../deploy',
  exclude_directories: ['debian', 'manual', 'rpm'],
  exclude_files: ['meson.build', 'pack.sh'],
  install_dir: docdir,
)
