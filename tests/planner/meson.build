executable('run-planner', 'frontend.cpp', 'main.cpp', include_directories: '..', dependencies: library['cycle'])
