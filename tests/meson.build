# Designated initialisers that leave fields out are the point of many tests.
lenient = ['-Wno-missing-field-initializers']

unit = executable('unit',
  'main.cpp', 'step/binding_test.cpp', 'runtime/formats/csv_test.cpp', 'runtime/formats/json_test.cpp',
  'fuzz/mutation_test.cpp', 'runtime/store/store_test.cpp',
  dependencies: [compiled_dep, dependency('doctest', include_type: 'system')],
  cpp_args: lenient,
)
test('unit', unit, suite: 'unit', timeout: 300)

executable('steps', 'programs/steps.cpp', dependencies: compiled_dep)
executable('pipelines', 'programs/pipelines.cpp', dependencies: compiled_dep)
executable('tables', 'programs/tables.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
if get_option('b_sanitize') == 'none'
  shared_module('inject', 'faults/inject.cpp')
endif
subdir('benchmarks')
subdir('released')

environments = get_option('python_environments')
if environments.length() != 4
  error('The tests need their Python environments; configure them with tests/run.')
endif
variables = {
  'STEPBIND_BUILD': meson.project_build_root(),
  'STEPBIND_KFP1': environments[1],
  'STEPBIND_PENGUINS': environments[3],
  'STEPBIND_RELEASED': meson.current_build_dir() / 'released',
  'STEPBIND_SANITIZED': get_option('b_sanitize') == 'none' ? '' : 'yes',
  'PYTHONPATH': meson.project_source_root() / 'examples/dask',
  'PYTHONDONTWRITEBYTECODE': '1',
  'MALLOC_PERTURB_': '0',
}

# Slowest first, so that two cores finish together.
foreach suite : ['headers', 'refusals', 'docs', 'install', 'faults', 'kubeflow', 'dask', 'vineyard',
                 'pipelines', 'arrays', 'tables', 'kale', 'limits', 'cli', 'cloud_jobs']
  python = environments[suite == 'vineyard' ? 2 : 0] / 'bin/python'
  file = files('python/test_' + suite + '.py')
  test(suite, find_program(python),
    args: (suite == 'vineyard' ? [file] : ['-m', 'pytest', file]) + ['-q', '-rs', '-p', 'no:cacheprovider'],
    env: variables, suite: suite, timeout: 1500,
  )
endforeach
test('released', find_program(environments[0] / 'bin/python'),
  args: ['-m', 'pytest', files('released/0.1.0/test_release.py'), '-q', '-p', 'no:cacheprovider',
         '-k', 'not clang'], # g++ cannot read the variant tags that clang wrote.
  env: variables, suite: 'released', timeout: 600,
)
