project('stepbind', 'cpp',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3'],
)
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')

stepbind_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: [
    dependency('boost', version: '>=1.81', include_type: 'system'),
    dependency('nlohmann_json', version: '>=3.11', include_type: 'system'),
    dependency('threads'),
    dependency('iconv'),
  ],
  variables: {'make_package': meson.current_source_dir() / 'examples/python/make_package.py'},
)
meson.override_dependency('stepbind', stepbind_dep)

# The runtime, compiled once. A step spends its loading and saving in it, so it is optimised
# even in a debug build.
installs_runtime = get_option('compiled') and not meson.is_subproject()
level = get_option(get_option('optimization') in ['2', '3', 's'] ? 'optimization' : 'runtime_optimization')
sources = files('include/stepbind/steps_runtime.cpp', 'include/stepbind/pipelines_runtime.cpp')
objects = []
if level in ['2', '3']
  # pipelines_runtime.cpp says why it needs less, and comes second.
  objects = static_library('steps_runtime', sources[0],
    dependencies: stepbind_dep,
    cpp_args: '-DSTEPBIND_COMPILED',
    override_options: ['optimization=' + level],
    pic: true,
    build_by_default: false,
  ).extract_all_objects(recursive: false)
  sources = sources[1]
  options = ['optimization=1']
else
  # At one level, one file is less work than two.
  options = ['optimization=' + level, 'unity=on']
endif
runtime = static_library('stepbind', sources,
  objects: objects,
  dependencies: stepbind_dep,
  cpp_args: '-DSTEPBIND_COMPILED',
  override_options: options,
  pic: true,
  build_by_default: installs_runtime,
  install: installs_runtime,
)
compiled_dep = declare_dependency(
  compile_args: '-DSTEPBIND_COMPILED',
  link_with: runtime,
  dependencies: stepbind_dep,
)
meson.override_dependency('stepbind-compiled', compiled_dep)

# The same, and each step gets a code identity of its own. With any other linker or system, the
# program falls back on the whole executable's.
cpp = meson.get_compiler('cpp')
is_incremental = host_machine.system() == 'linux' and host_machine.cpu_family() == 'x86_64' and cpp.get_linker_id() == 'ld.bfd'
section_flags = []
incremental_links = []
if is_incremental
  section_flags = ['-ffunction-sections', '-fdata-sections']
  # With LTO, the linker compiles.
  incremental_links = section_flags + ['-Wl,-LRUNTIME', '-Wl,-dT,HEADERS/incremental.ld', '-Wl,@HEADERS/incremental.flags']
  if cpp.get_id() == 'gcc'
    # Otherwise a function's code depends on its neighbours: they share their constants at -O0, and
    # a budget for inlining at -O2.
    section_flags += ['-fmerge-constants', '--param=inline-unit-growth=1000']
  endif
endif
own_links = []
installed_links = []
foreach flag : incremental_links
  own_links += flag.replace('RUNTIME', meson.current_build_dir()).replace('HEADERS', meson.current_source_dir() / 'include/stepbind')
  installed_links += flag.replace('RUNTIME', '${libdir}').replace('HEADERS', '${includedir}/stepbind')
endforeach
incremental_dep = declare_dependency(compile_args: section_flags, link_args: own_links, dependencies: compiled_dep)
meson.override_dependency('stepbind-incremental', incremental_dep)

# stepbind-arrow, stepbind-eigen and so on add what the opt-in headers need.
foreach feature, packages : {
  'arrow': ['arrow', 'parquet'],
  'eigen': ['eigen3'],
  'opencv': ['opencv4', 'libjpeg', 'libtiff-4'],
  'simdjson': ['simdjson'],
  'zlib': ['zlib'],
}
  needs = [stepbind_dep]
  foreach package : packages
    needs += dependency(package, required: get_option(feature), include_type: 'system', disabler: true)
  endforeach
  set_variable(feature + '_dep', declare_dependency(dependencies: needs))
  if not is_disabler(get_variable(feature + '_dep'))
    meson.override_dependency('stepbind-' + feature, get_variable(feature + '_dep'))
  endif
endforeach

if not meson.is_subproject()
  # On Linux, iconv is part of the C library.
  iconv_flags = host_machine.system() == 'darwin' ? ['-liconv'] : []
  install_subdir('include/stepbind', install_dir: get_option('includedir'))
  import('pkgconfig').generate(
    name: 'stepbind',
    description: 'C++ functions as pipeline steps',
    requires: ['nlohmann_json'],
    libraries: ['-pthread', iconv_flags],
    variables: {'make_package': '${prefix}/share/stepbind/make_package.py'},
    install_dir: get_option('datadir') / 'pkgconfig',
  )
  if installs_runtime
    import('pkgconfig').generate(
      name: 'stepbind-compiled',
      description: 'C++ functions as pipeline steps, with the runtime compiled once',
      requires: ['stepbind'],
      libraries: ['-L${libdir}', '-lstepbind', '-pthread'],
      extra_cflags: ['-DSTEPBIND_COMPILED'],
      install_dir: get_option('datadir') / 'pkgconfig',
    )
    import('pkgconfig').generate(
      name: 'stepbind-incremental',
      description: 'C++ functions as pipeline steps, each with a code identity of its own',
      requires: ['stepbind-compiled'],
      libraries: installed_links,
      extra_cflags: section_flags,
      install_dir: get_option('datadir') / 'pkgconfig',
    )
  endif
  install_data('examples/python/make_package.py', install_dir: 'share/stepbind')
  install_subdir('examples/python/stepbind', install_dir: 'share/stepbind', exclude_directories: ['__pycache__', 'dask'])
  install_data('.cmake/stepbindPackage.cmake', '.cmake/stepbindTargets.cmake', install_dir: 'share/cmake/stepbind')
  foreach name : ['stepbindConfig.cmake', 'stepbindConfigVersion.cmake']
    configure_file(
      input: '.cmake' / name + '.in',
      output: name,
      configuration: {'version': meson.project_version(), 'includedir': get_option('includedir')},
      install_dir: 'share/cmake/stepbind',
    )
  endforeach

  if get_option('examples') or get_option('tests')
    subdir('examples')
  endif
  if get_option('tests')
    subdir('tests')
  endif
endif
