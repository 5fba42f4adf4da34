fs = import('fs')
page = configuration_data()
scripts = ['api.js', 'chart.js', 'dom.js', 'entries.js', 'explain.js', 'main.js', 'overview.js', 'verdicts.js']
foreach name : scripts + ['icon.svg', 'index.html', 'page.css']
  page.set(name.underscorify(), fs.read('page' / name))
endforeach

sources += configure_file(input: 'assets.cpp.in', output: 'assets.cpp', configuration: page)
sources += files(
  'endpoints.cpp',
  'explainer.cpp',
  'exposition.cpp',
  'history.cpp',
  'metrics.cpp',
  'monitor.cpp',
  'status_cache.cpp',
)
