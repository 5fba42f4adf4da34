configure_file(input: 'version.hpp.in', output: 'version.hpp', configuration: {'VERSION': meson.project_version()})

# The folders from the bottom up, and those that each may include. scripts/check_includes.py enforces this.
may_include = {
  'base': [],
  'config': ['base'],
  'model': ['base', 'config'],
  'condor': ['base', 'config', 'model'],
  'demand': ['base', 'config', 'model'],
  'safety': ['base', 'config', 'model'],
  'publish': ['base', 'config', 'model', 'condor'],
  'cycle': ['base', 'config', 'model', 'demand', 'safety'],
  'records': ['base', 'config', 'model', 'demand', 'safety', 'cycle'],
  'report': ['base', 'config', 'model', 'demand', 'safety', 'cycle', 'records'],
  'actors': ['base', 'config', 'model', 'condor', 'demand', 'safety', 'publish', 'cycle'],
  'migrate': ['base', 'config', 'model', 'condor', 'demand', 'safety', 'publish', 'cycle', 'report'],
  'daemon': ['base', 'config', 'model', 'condor', 'publish', 'cycle', 'records', 'report', 'actors'],
  'cli': ['base', 'config', 'model', 'condor', 'demand', 'safety', 'publish', 'cycle', 'records', 'report', 'migrate', 'daemon'],
}

library = {}
foreach folder, others : may_include
  if folder == 'actors'
    sources = actor_sources
  else
    subdir(folder)
  endif
  uses = [outside.get(folder, [])]
  foreach other : others
    uses += library[other]
  endforeach
  roots = include_directories('.', '..')
  archive = static_library(
    folder,
    sources,
    include_directories: roots,
    dependencies: uses,
  )
  library += {folder: declare_dependency(link_with: archive, include_directories: roots, dependencies: uses)}
endforeach
