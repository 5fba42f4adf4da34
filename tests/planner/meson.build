executable('run-planner', 'frontend.cpp', 'main.cpp', 'snapshots.cpp', include_directories: '..', dependencies: library['cycle'])
