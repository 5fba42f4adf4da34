fs = import('fs')
scripts = [
  'address.js',
  'api.js',
  'chart.js',
  'dom.js',
  'entries.js',
  'explain.js',
  'ha.js',
  'headline.js',
  'jobs.js',
  'left_out.js',
  'main.js',
  'overview.js',
  'tiers.js',
]
types = {'css': 'text/css', 'html': 'text/html', 'js': 'text/javascript'}
assets = ''
foreach name : scripts + ['icon.svg', 'index.html', 'page.css']
  path = name == 'index.html' ? '/' : '/' + name
  type = name == 'icon.svg' ? 'image/svg+xml' : types[name.split('.')[1]] + '; charset=utf-8'
  assets += f'{"@path@", "@type@", R"asset(' + fs.read('page' / name) + ')asset"},'
endforeach

sources += configure_file(input: 'assets.cpp.in', output: 'assets.cpp', configuration: {'assets': assets})
sources += files(
  'endpoints.cpp',
  'explainer.cpp',
  'exposition.cpp',
  'history.cpp',
  'metrics.cpp',
  'monitor.cpp',
  'status_cache.cpp',
)
