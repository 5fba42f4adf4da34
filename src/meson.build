configure_file(input: 'version.hpp.in', output: 'version.hpp', configuration: {'VERSION': meson.project_version()})

core_sources = files(
  'classad/expression.cpp',
  'classad/functions.cpp',
  'classad/library.cpp',
  'classad/value.cpp',
  'condor/diagnosis.cpp',
  'condor/processes.cpp',
  'condor/read_collector.cpp',
  'condor/read_schedd.cpp',
  'condor/session.cpp',
  'condor/table.cpp',
  'config/config.cpp',
  'config/credentials.cpp',
  'config/expressions.cpp',
  'config/limits.cpp',
  'config/load.cpp',
  'config/reader.cpp',
  'config/sources.cpp',
  'demand/census.cpp',
  'demand/matching.cpp',
  'demand/plan.cpp',
  'demand/removal.cpp',
  'demand/shapes.cpp',
  'demand/share.cpp',
  'demand/sieve.cpp',
  'demand/sizing.cpp',
  'safety/budget.cpp',
  'safety/doubts.cpp',
  'safety/gate.cpp',
  'safety/health.cpp',
  'safety/roster.cpp',
  'service/drains.cpp',
  'service/instruction.cpp',
  'service/ledger.cpp',
  'service/narrator.cpp',
  'service/report.cpp',
  'service/state.cpp',
  'service/store.cpp',
  'snapshot/offers.cpp',
  'snapshot/pool.cpp',
  'snapshot/queue.cpp',
  'util/crypto.cpp',
  'util/files.cpp',
  'util/log.cpp',
  'util/text.cpp',
  'util/time.cpp',
  'wire/ad_text.cpp',
  'wire/cipher.cpp',
  'wire/monitoring.cpp',
  'wire/publish.cpp',
  'wire/requests.cpp',
  'wire/statistics.cpp',
)
subdir('compare')
subdir('credentials')
subdir('explain')
subdir('monitor')
subdir('records')
subdir('stage')

core = declare_dependency(
  link_with: static_library('core', core_sources, cpp_pch: '../pch/core.hpp', dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)

cli_sources = files(
  'cli/check.cpp',
  'cli/compare.cpp',
  'cli/compare_output.cpp',
  'cli/control.cpp',
  'cli/control_server.cpp',
  'cli/explain.cpp',
  'cli/host.cpp',
  'cli/inspect.cpp',
  'cli/instruct.cpp',
  'cli/main.cpp',
  'cli/replay.cpp',
  'cli/run.cpp',
  'cli/survey.cpp',
  'cli/tables.cpp',
)
