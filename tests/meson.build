# The unit tests mirror include/, and need only doctest and the header of xxHash.
unit = executable('unit',
  'main.cpp',
  'support/checks.cpp',
  'support/command_line.cpp',
  'support/memory.cpp',
  'core/text_test.cpp',
  'fuzz/mutation_test.cpp',
  'graph/pipeline_test.cpp',
  'program/in_process_test.cpp',
  'program/run_pipeline_test.cpp',
  'runtime/cache/records_test.cpp',
  'runtime/cache/xxh3_test.cpp',
  'runtime/cli/port_flags_test.cpp',
  'runtime/cli/run_test.cpp',
  'runtime/engine/marks_test.cpp',
  'runtime/engine/task_protocol_test.cpp',
  'runtime/export/drawing_test.cpp',
  'runtime/formats/agreement_test.cpp',
  'runtime/formats/csv_options_test.cpp',
  'runtime/formats/csv_test.cpp',
  'runtime/formats/json_shapes_test.cpp',
  'runtime/formats/json_test.cpp',
  'runtime/formats/table_test.cpp',
  'runtime/formats/variants_test.cpp',
  'runtime/os/cores_test.cpp',
  'runtime/os/file_times_test.cpp',
  'runtime/os/portable_test.cpp',
  'runtime/store/store_test.cpp',
  'runtime/text/number_test.cpp',
  'runtime/text/sizes_test.cpp',
  'step/binding_test.cpp',
  'step/codec_test.cpp',
  'step/header_test.cpp',
  'step/signature_test.cpp',
  'types/existing_types_test.cpp',
  'types/own_json_test.cpp',
  'types/rules_test.cpp',
  'types/schema_test.cpp',
  'values/labels_test.cpp',
  'values/rows_test.cpp',
  'values/tensor_test.cpp',
  dependencies: [compiled_dep, dependency('doctest', include_type: 'system')],
  override_options: get_option('joined_tests') ? ['unity=on', 'unity_size=22'] : [],
  cpp_args: [
    '-Wno-missing-field-initializers', # Leaving fields out is the point of many tests.
    '-DSTEPBIND_TESTS="@0@"'.format(meson.current_source_dir()),
  ],
)
test('unit', unit, suite: 'unit', timeout: 900)

# The rest drive whole programs from Python.
environments = get_option('python_environments')
if environments.length() == 0
  subdir_done()
endif

executable('steps', 'programs/steps.cpp', dependencies: compiled_dep)
executable('pipelines', 'programs/pipelines.cpp', dependencies: compiled_dep)
executable('results', 'programs/results.cpp', dependencies: compiled_dep)
executable('shapes', 'programs/shapes.cpp', dependencies: compiled_dep)
executable('exported', 'programs/exported.cpp', dependencies: compiled_dep)
executable('tables', 'programs/tables.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
executable('foreign', 'programs/foreign.cpp', dependencies: compiled_dep)
executable('echoes', 'programs/echoes.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
data = executable('data', 'programs/data.cpp', dependencies: [compiled_dep, simdjson_dep, arrow_dep, zlib_dep])
executable('data_arrow_first', objects: data.extract_all_objects(recursive: false),
  dependencies: [compiled_dep, arrow_dep, simdjson_dep, zlib_dep])
simdjson_agreement = executable('simdjson_agreement',
  'main.cpp', 'support/memory.cpp', 'simdjson/agreement_test.cpp',
  dependencies: [compiled_dep, simdjson_dep, dependency('doctest', include_type: 'system')],
  override_options: get_option('joined_tests') ? ['unity=on'] : [])
test('simdjson', simdjson_agreement, suite: 'unit', timeout: 300)
executable('existing', 'programs/existing.cpp', dependencies: [compiled_dep, opencv_dep,
  dependency('protobuf', include_type: 'system')])
if get_option('b_sanitize') == 'none'
  shared_module('inject', 'faults/inject.cpp')
endif
subdir('benchmarks')
subdir('released')

variables = {
  'STEPBIND_BUILD': meson.project_build_root(),
  'STEPBIND_KFP1': environments[1],
  'STEPBIND_ENGINES': environments[4],
  'STEPBIND_PENGUINS': environments[3],
  'STEPBIND_RELEASED': meson.current_build_dir() / 'released',
  'STEPBIND_SANITIZED': get_option('b_sanitize') == 'none' ? '' : 'yes',
  'PYTHONPATH': meson.project_source_root() / 'examples/dask', # Both packages are there.
  'PYTHONDONTWRITEBYTECODE': '1',
  'MALLOC_PERTURB_': '0',
}

pytest = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']
python = find_program(environments[0] / 'bin/python')

# Slowest first, so that two cores finish together.
foreach suite : ['refusals', 'faults', 'cache_faults', 'kubeflow', 'kubeflow_runs', 'dask', 'vineyard', 'headers', 'docs',
                 'exports', 'snakemake', 'cwl', 'digits', 'existing', 'shapes', 'files', 'debugging', 'results', 'mishaps', 'cache', 'history', 'pipelines', 'arrays', 'tables',
                 'round_trips', 'foreign', 'package', 'python_store', 'notebook', 'rows', 'npz', 'datasets', 'kale', 'limits', 'cli', 'slips', 'cloud_jobs']
  file = files('python/test_' + suite + '.py')
  if suite == 'vineyard' # It isolates itself before it starts pytest.
    test(suite, find_program(environments[2] / 'bin/python'),
      args: [file, '-q', '-rs', '-p', 'no:cacheprovider'], env: variables, suite: suite, timeout: 1500)
  else
    test(suite, python,
      args: pytest + [file, '-m', 'not slow'], env: variables, suite: suite, timeout: 1500)
  endif
endforeach
test('released', python, args: pytest + files('released/0.2.0/test_release.py'),
  env: variables, suite: 'released', timeout: 600)

# Only when asked for, as in `tests/run --suite slow`.
foreach name, suite : {'cwl': 'slow', 'history': 'slow',
                       'refusals': 'exhaustive', 'headers': 'exhaustive'}
  test('slow ' + name, python, args: pytest + [files('python/test_' + name + '.py'), '-m', 'slow'],
    env: variables, suite: suite, timeout: 1500)
endforeach
foreach name : ['install', 'seams']
  test(name, python, args: pytest + files('python/test_' + name + '.py'),
    env: variables, suite: 'exhaustive', timeout: 1500)
endforeach
test('slurm', python, args: [files('python/test_slurm.py'), '-q', '-rs', '-p', 'no:cacheprovider'],
  env: variables, suite: 'slow', timeout: 1500) # It isolates itself before it starts pytest.
add_test_setup('usual', exclude_suites: ['slow', 'exhaustive'], is_default: true)
