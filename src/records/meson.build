cxx.has_header('cereal/cereal.hpp', required: true)
sources = files(
  'codec.cpp',
  'format1.cpp',
  'format2.cpp',
  'record.cpp',
  'record_store.cpp',
  'recorder.cpp',
)
record_schema = custom_target(
  input: 'format2.fbs',
  output: 'format2_generated.h',
  command: [find_program('flatc'), '--cpp', '--gen-object-api', '--scoped-enums', '-o', '@OUTDIR@', '@INPUT@'],
)
sources += record_schema
