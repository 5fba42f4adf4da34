cxx.has_header('cereal/cereal.hpp', required: true)
core_sources += files('codec.cpp', 'record.cpp', 'recorder.cpp', 'shelf.cpp')
