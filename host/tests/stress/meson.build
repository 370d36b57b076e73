stress = executable(
  'stress',
  'faults.cpp',
  'lifetimes.cpp',
  'main.cpp',
  'threads.cpp',
  cpp_args: f'-DTOY_FOLDER="@toy_folder@"',
  dependencies: [internal, isobit, dl, threads],
  override_options: ['optimization=0'],
  build_by_default: false,
)
test_programs += stress
if 'cpu' in plugins
  test_programs += executable('openmp', 'openmp.cpp', dependencies: [isobit, openmp], override_options: ['optimization=0'], build_by_default: false)
endif
