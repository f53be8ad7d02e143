# The runtime takes several times as long to compile when it is optimised. So the tests link one
# that is not, except for the programs that a suite starts thousands of times or gives much data.
if get_option('runtime_optimization') == '2'
  quick_dep = declare_dependency(
    compile_args: '-DSTEPBIND_COMPILED',
    link_with: static_library('unoptimised', 'support/runtime.cpp',
      dependencies: stepbind_dep, override_options: ['optimization=0']),
    dependencies: stepbind_dep,
  )
else
  quick_dep = compiled_dep
endif

# The unit tests mirror include/, and need only doctest and the header of xxHash.
doctest_dep = dependency('doctest', include_type: 'system')
unit_tests = static_library('unit_tests',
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
  'runtime/checkpoints/keeper_test.cpp',
  'runtime/digests/xxh3_test.cpp',
  'runtime/cli/port_flags_test.cpp',
  'runtime/cli/run_test.cpp',
  'runtime/engine/marks_test.cpp',
  'runtime/engine/planner_test.cpp',
  'runtime/engine/runner_test.cpp',
  'runtime/engine/slurm_launcher_test.cpp',
  'runtime/engine/task_protocol_test.cpp',
  'runtime/export/drawing_test.cpp',
  'runtime/formats/agreement_test.cpp',
  'runtime/formats/csv_options_test.cpp',
  'runtime/formats/csv_test.cpp',
  'runtime/formats/json_shapes_test.cpp',
  'runtime/formats/json_test.cpp',
  'runtime/formats/plain_numbers_test.cpp',
  'runtime/formats/table_test.cpp',
  'runtime/formats/variants_test.cpp',
  'runtime/os/cores_test.cpp',
  'runtime/os/file_times_test.cpp',
  'runtime/os/portable_test.cpp',
  'runtime/results/pack_test.cpp',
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
  dependencies: [quick_dep, doctest_dep],
  override_options: get_option('joined_tests') ? ['unity=on', 'unity_size=23'] : [],
  cpp_args: section_flags + [
    '-Wno-missing-field-initializers', # Leaving fields out is the point of many tests.
    '-DSTEPBIND_TESTS="@0@"'.format(meson.current_source_dir()),
  ],
)
unit = executable('unit', link_whole: unit_tests, dependencies: quick_dep)
test('unit', unit, suite: 'unit', timeout: 900)

# The rest drive whole programs from Python.
environments = get_option('python_environments')
if environments.length() == 0
  subdir_done()
endif

# The flags of stepbind-incremental must change no behaviour. Only a static program can have this
# many sections.
if get_option('b_sanitize') == 'none'
  test('unit, incremental', executable('unit_incremental', link_whole: unit_tests,
    dependencies: incremental_dep, link_args: '-static', build_by_default: false), suite: 'slow', timeout: 900)
endif

steps = executable('steps', 'programs/steps.cpp', dependencies: compiled_dep)
pipelines = executable('pipelines', 'programs/pipelines.cpp', dependencies: compiled_dep)
results = executable('results', 'programs/results.cpp', dependencies: compiled_dep)
stale = executable('stale', 'programs/stale.cpp', dependencies: compiled_dep)
long_jobs = executable('long_jobs', 'programs/long_jobs.cpp', dependencies: compiled_dep)
history = executable('history', 'programs/history.cpp', dependencies: compiled_dep)
history_later = executable('history_later', 'programs/history.cpp', dependencies: compiled_dep,
  cpp_args: '-DA_MONTH_LATER')
shapes = executable('shapes', 'programs/shapes.cpp', dependencies: compiled_dep)
exported = executable('exported', 'programs/exported.cpp', dependencies: compiled_dep)
awkward = executable('awkward', 'programs/awkward.cpp', dependencies: compiled_dep)
tables = executable('tables', 'programs/tables.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
foreign = executable('foreign', 'programs/foreign.cpp', dependencies: compiled_dep)
ownership = executable('ownership', 'programs/ownership.cpp', dependencies: compiled_dep)
secrets = executable('secrets', 'programs/secrets.cpp', dependencies: compiled_dep)
echoes = executable('echoes', 'programs/echoes.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
data = executable('data', 'programs/data.cpp', dependencies: [compiled_dep, simdjson_dep, arrow_dep, zlib_dep])
data_arrow_first = executable('data_arrow_first', objects: data.extract_all_objects(recursive: false),
  dependencies: [compiled_dep, arrow_dep, simdjson_dep, zlib_dep])
readers = executable('readers', 'programs/readers.cpp', dependencies: [compiled_dep, arrow_dep, zlib_dep])
declarations = executable('declarations', 'programs/declarations.cpp', dependencies: [compiled_dep, arrow_dep])
simdjson_agreement = executable('simdjson_agreement',
  'main.cpp', 'support/memory.cpp', 'simdjson/agreement_test.cpp',
  dependencies: [quick_dep, simdjson_dep, doctest_dep],
  override_options: get_option('joined_tests') ? ['unity=on'] : [])
test('simdjson', simdjson_agreement, suite: 'unit', timeout: 300)
existing = executable('existing', 'programs/existing.cpp', dependencies: [compiled_dep, opencv_dep,
  dependency('protobuf', include_type: 'system')])
inject = shared_module('inject', 'faults/inject.cpp')
subdir('benchmarks')
subdir('released')

variables = {
  'STEPBIND_BUILD': meson.project_build_root(),
  'STEPBIND_KFP1': environments[1],
  'STEPBIND_ENGINES': environments[4],
  'STEPBIND_PENGUINS': environments[3],
  'STEPBIND_RELEASED': meson.current_build_dir() / 'released',
  'STEPBIND_SANITIZED': get_option('b_sanitize') == 'none' ? '' : 'yes',
  'PYTHONPATH': meson.project_source_root() / 'examples/python',
  'PYTHONDONTWRITEBYTECODE': '1',
  'MALLOC_PERTURB_': '0',
}

conforming = [awkward, declarations, exported, foreign, long_jobs, readers, secrets, shapes]

# Each suite, with all that it runs: nothing else is built for it. Slowest first, so that two cores
# finish together.
suites = {
  'faults': [steps, results, long_jobs, inject],
  'incremental': [runtime],
  'refusals': [],
  'docs': [runtime, hello, penguins, regress, cloud_jobs],
  'headers': [],
  'conformance': conforming,
  'snakemake_reruns': [awkward, exported, foreign, shapes],
  'snakemake_files': [awkward, exported, shapes, steps],
  'snakemake': [awkward, exported, pipelines, shapes, steps],
  'exports': [penguins, exported, long_jobs, shapes],
  'dask': [standardise, foreign, long_jobs, pipelines, results, shapes],
  'dask_layouts': [pipelines, steps, tables],
  'dask_results': [results],
  'ownership': [ownership, inject],
  'writers': [steps, inject],
  'released': [manual],
  'rows': [data, data_arrow_first, steps],
  'vineyard': [standardise, unit, data, readers, long_jobs, pipelines, results, stale, steps],
  'secrets': [secrets],
  'ownership_model': [ownership, inject],
  'declarations': [declarations],
  'pairing': [declarations],
  'slips': [shapes],
  'checkpoints': [long_jobs],
  'gaps': [long_jobs],
  'sweeps': [long_jobs],
  'round_trips': [echoes],
  'results_model': [results],
  'results': [manual, results],
  'stale': [stale],
  'imports': [stale],
  'other_programs': [stale],
  'file_systems': [stale],
  'elements': [results, inject],
  'notebook': [mixed],
  'kale': [regress, steps],
  'cache_faults': [manual, results, inject],
  'digits': [digits],
  'existing': [existing],
  'foreign': [foreign],
  'mishaps': [manual, pipelines, results, steps],
  'package': [penguins, echoes, foreign, pipelines, shapes],
  'kubeflow': [awkward, cloud_jobs, penguins, standardise, foreign, pipelines, shapes, steps],
  'npz': [data, steps],
  'pipelines': [penguins, pipelines],
  'cache': [results],
  'python_store': [echoes],
  'cloud_jobs': [cloud_jobs],
  'shapes': [shapes],
  'cwl': [awkward, penguins, data, echoes, exported, foreign, pipelines, shapes, steps],
  'cli': [hello, steps],
  'kubeflow_runs': [awkward, penguins, exported, pipelines, shapes],
  'datasets': [data, tables],
  'files': [shapes],
  'tables': [steps, tables],
  'history': [history, results],
  'tracing': [history, results],
  'tags': [history, history_later, results],
  'remote': [history, results],
  'arrays': [steps],
  'permissions': [ownership],
  'reading_damage': [readers],
  'reading_folders': [readers],
  'reading_options': [readers],
  'reading_csv': [readers],
  'reading_random': [readers],
  'reading_keys': [readers, data],
  'limits': [steps],
  'debugging': [pipelines, shapes],
  'completion': [hello, penguins, declarations, steps],
  'make_package': [echoes, foreign, secrets, stale],
  'wheel': [],
  'install': [],
  'slurm': conforming,
  'image': [runtime, penguins],
  's3': [history, results],
  'seams': [],
}

# Meson builds everything for a test that depends on nothing.
nothing = custom_target('nothing', output: 'nothing', command: ['true'], capture: true)

foreach name, programs : suites
  paths = []
  foreach program : programs
    paths += program.full_path()
  endforeach
  python = find_program(environments[name == 'vineyard' ? 2 : 0] / 'bin/python')
  file = files(name == 'released' ? 'released/0.2.0/test_release.py' : 'python/test_' + name + '.py')
  # Some isolate themselves before they start pytest.
  words = name in ['vineyard', 'slurm', 's3'] ? [file] : ['-m', 'pytest', file]
  words += ['-q', '-rs', '-p', 'no:cacheprovider']
  settings = {
    'depends': programs + [nothing],
    'env': variables + {'STEPBIND_PROGRAMS': ':'.join(paths)},
    'timeout': 3000,
  }
  # The suite `slow` runs only when it is asked for, as .ci/run does.
  if name in ['slurm', 's3', 'image', 'wheel', 'install', 'seams']
    test(name, python, args: words, suite: 'slow', kwargs: settings)
  else
    test(name, python, args: words + ['-m', 'not slow'], suite: name, kwargs: settings)
  endif
  if name in ['cwl', 'history', 'refusals', 'headers']
    test('slow ' + name, python, args: words + ['-m', 'slow'], suite: 'slow', kwargs: settings)
  endif
endforeach
add_test_setup('usual', exclude_suites: ['slow'], is_default: true)
