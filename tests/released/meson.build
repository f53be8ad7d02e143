# Built as its users would, so without our own -Wshadow.
manual = executable('manual', '0.2.0/manual.cpp',
  dependencies: [compiled_dep, simdjson_dep, arrow_dep, eigen_dep, opencv_dep, zlib_dep],
  cpp_args: '-Wno-shadow')
