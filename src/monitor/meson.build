fs = import('fs')
page = configuration_data()
foreach name : ['chart.js', 'dom.js', 'entries.js', 'icon.svg', 'index.html', 'main.js', 'overview.js', 'page.css']
  page.set(name.underscorify(), fs.read('page' / name))
endforeach

core_sources += configure_file(input: 'assets.cpp.in', output: 'assets.cpp', configuration: page)
core_sources += files(
  'board.cpp',
  'endpoints.cpp',
  'history.cpp',
  'metrics.cpp',
  'monitor.cpp',
)
