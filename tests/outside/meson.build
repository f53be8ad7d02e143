project('hello', 'cpp', default_options: ['cpp_std=c++20'])
executable('hello', 'hello.cpp', dependencies: dependency('stepbind'))
executable('hello-compiled', 'hello.cpp', dependencies: dependency('stepbind-compiled'))

incremental = dependency('stepbind-incremental')
functions = static_library('functions', 'functions.cpp', dependencies: incremental)
executable('pipeline', 'pipeline.cpp', link_with: functions, dependencies: incremental)
