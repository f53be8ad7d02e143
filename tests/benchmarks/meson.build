# Built only by tests/benchmarks/run.
benchmarks = []
foreach name : ['empty', 'by_hand', 'yardsticks', 'files', 'numbers', 'trivial', 'workloads']
  benchmarks += executable(name, name + '.cpp', dependencies: compiled_dep,
    link_args: ['-static', '-Wl,--gc-sections'], build_by_default: false)
endforeach
# For any processor of its family, as a user's build would be.
benchmarks += executable('hashing', 'hashing.cpp', dependencies: compiled_dep,
  cpp_args: host_machine.cpu_family() == 'x86_64' ? ['-march=x86-64'] : [], build_by_default: false)
benchmarks += executable('rows', 'rows.cpp', dependencies: [compiled_dep, simdjson_dep, arrow_dep],
  build_by_default: false)
benchmarks += executable('images', 'images.cpp', dependencies: [compiled_dep, opencv_dep],
  build_by_default: false)
alias_target('benchmark-programs', benchmarks, penguins)
