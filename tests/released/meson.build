# Built as their users would, so without our own -Wshadow. `manual` stays header-only.
executable('manual', '0.2.0/manual.cpp', dependencies: stepbind_dep, cpp_args: '-Wno-shadow')
executable('opt_in', '0.1.0/opt_in.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep],
  cpp_args: '-Wno-shadow')
executable('to_json', '0.1.0-to_json/to_json.cpp', dependencies: compiled_dep,
  cpp_args: '-Wno-deprecated-declarations')
