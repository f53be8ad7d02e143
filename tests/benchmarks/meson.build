# Built only by tests/benchmarks/run.
benchmarks = []
foreach name : ['empty', 'by_hand', 'yardsticks', 'trivial', 'workloads']
  benchmarks += executable(name, name + '.cpp', dependencies: compiled_dep,
    link_args: ['-static', '-Wl,--gc-sections'], build_by_default: false)
endforeach
benchmarks += executable('rows', 'rows.cpp', dependencies: [compiled_dep, arrow_dep],
  build_by_default: false)
alias_target('benchmark-programs', benchmarks)
