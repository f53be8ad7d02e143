curl_dep = dependency('libcurl', required: get_option('curl'), disabler: true)

hello = executable('hello', 'hello/hello.cpp', dependencies: stepbind_dep) # Header-only
# A section for each of a sanitizer's own variables would be more than GNU ld can number.
penguins = executable('penguins', 'penguins/penguins.cpp', dependencies: incremental_dep,
  cpp_args: get_option('b_sanitize') == 'none' ? [] : ['-fno-data-sections'])
standardise = executable('standardise', 'dask/standardise.cpp', dependencies: compiled_dep)
mixed = executable('mixed', 'mixed/mixed.cpp', dependencies: compiled_dep)
regress = executable('regress', 'kale/regress.cpp', dependencies: [compiled_dep, arrow_dep, eigen_dep])
# As its own CMakeLists.txt builds it.
digits = executable('digits', 'digits/features.cpp', 'digits/model.cpp', 'digits/main.cpp',
  dependencies: [incremental_dep, opencv_dep])
cloud_jobs = executable('cloud_jobs', 'cloud_jobs/cloud_jobs.cpp', dependencies: [compiled_dep, curl_dep])

reflection = ['-std=c++26', '-freflection']
if meson.get_compiler('cpp').has_multi_arguments(reflection)
  executable('reflect', 'reflect/reflect.cpp', dependencies: compiled_dep, cpp_args: reflection)
endif
