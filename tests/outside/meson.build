project('hello', 'cpp', default_options: ['cpp_std=c++20'])
executable('hello', 'hello.cpp', dependencies: dependency('stepbind'))
executable('hello-compiled', 'hello.cpp', dependencies: dependency('stepbind-compiled'))
