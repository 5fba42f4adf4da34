core_sources += files('clauses.cpp', 'entry.cpp', 'job.cpp')
