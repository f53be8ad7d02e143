# The same wheel with Meson. To use it, copy pyproject.meson.toml over pyproject.toml, and add
# subprojects/stepbind.wrap or install stepbind.
project('spectra', 'cpp', default_options: ['cpp_std=c++20'])

program = executable('spectra-program', 'main.cpp', 'series.cpp', 'spectrum.cpp',
  dependencies: [dependency('stepbind-incremental'), dependency('hdf5')])

python = import('python').find_installation(pure: false)
custom_target(
  output: 'spectra',
  command: [python, '-B', dependency('stepbind').get_variable('make_package'), program,
    '--name=spectra', '--source=@CURRENT_SOURCE_DIR@', '--output=@OUTPUT@'],
  build_always_stale: true,
  install: true,
  install_dir: python.get_install_dir(),
)
