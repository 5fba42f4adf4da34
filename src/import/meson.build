core_sources += files(
  'python/calls.cpp',
  'python/collections.cpp',
  'python/lexer.cpp',
  'python/loops.cpp',
  'python/object.cpp',
  'python/operators.cpp',
  'python/parser.cpp',
  'python/patterns.cpp',
  'python/strings.cpp',
  'python/term.cpp',
  'python/translate.cpp',
)
