# `./dev test` builds and runs these, and the test_*.py files beside them.
catch2 = dependency('catch2', required: get_option('tests'), include_type: 'system')
if not catch2.found() or 'cpu' not in plugins
  subdir_done()
endif

test_programs += broken_plugins

quick_build = ['optimization=0']
catch_main = static_library('catch_main', 'main.cpp', dependencies: catch2, override_options: quick_build, build_by_default: false)

# The last is a program of its own, because it gives the CPU plugin another host.
programs = {
  'api': ['../api/tests/arithmetic_test.cpp', '../api/tests/types_test.cpp'],
  'loose_division': ['../api/tests/loose_division_test.cpp'],
  'no_f64': ['../api/tests/no_f64_test.cpp'],
  'conformance': ['../conformance/tests/right_values_test.cpp', '../conformance/tests/sparse_test.cpp', '../conformance/tests/suite_test.cpp', '../plugins/cpu/tests/large_test.cpp', '../plugins/cpu/tests/tiers_test.cpp'],
  'functions': ['../api/tests/functions_test.cpp', '../api/tests/random_test.cpp', '../conformance/tests/functions_test.cpp'],
  'host': ['../host/tests/csr_input_test.cpp', '../host/tests/runtime_test.cpp', '../host/tests/solve_test.cpp', '../host/tests/sparse_test.cpp', '../host/tests/validation_test.cpp', '../host/tests/view_test.cpp'],
  'runtime': ['../host/tests/graph_test.cpp', '../host/tests/native_test.cpp', '../host/tests/queue_test.cpp', '../host/tests/recovery_test.cpp'],
  'cpu': ['../plugins/cpu/tests/kernels_test.cpp'],
}
if 'rtl' in plugins
  programs += {'rtl': ['../plugins/rtl/tests/rtl_test.cpp']}
endif
foreach name, sources : programs
  program = executable(
    name + '_test',
    sources,
    cpp_args: [f'-DTOY_FOLDER="@toy_folder@"', f'-DBROKEN_FOLDER="@broken_folder@"', '-DCPU_PLUGIN="@0@"'.format(plugins['cpu'].full_path())],
    link_with: catch_main,
    dependencies: [catch2, conformance, dl, threads],
    override_options: name == 'cpu' ? ['optimization=1'] : quick_build,
    build_by_default: false,
  )
  test_programs += program
  test(name, program, depends: test_programs + plugins['cpu'], timeout: 600)
endforeach
program = executable(
  'gpu_plans_test',
  '../plugins/gpu/tests/plans_test.cpp',
  '../plugins/gpu/tests/sparse_plans_test.cpp',
  link_with: catch_main,
  dependencies: [catch2, gpu_plans],
  override_options: quick_build,
  build_by_default: false,
)
test_programs += program
test('gpu_plans', program)
if is_variable('ze_test_driver')
  program = executable(
    'level_zero_test',
    '../plugins/level_zero/api.cpp',
    '../plugins/level_zero/tests/driver_test.cpp',
    cpp_args: ['-DTEST_DRIVER="@0@"'.format(ze_test_driver.full_path()), f'-DSPIRV_FOLDER="@spirv_folder@"'],
    link_with: catch_main,
    dependencies: [catch2, internal, level_zero],
    override_options: quick_build,
    build_by_default: false,
  )
  test_programs += program
  test('level_zero', program, depends: [ze_test_driver, spirv_modules])
endif
if 'opencl' in plugins
  program = executable(
    'opencl_test',
    '../plugins/opencl/api.cpp',
    '../plugins/opencl/tests/interop_test.cpp',
    link_with: catch_main,
    dependencies: [catch2, internal, isobit, opencl, threads],
    override_options: quick_build,
    build_by_default: false,
  )
  test_programs += program
  test('opencl', program, depends: plugins['opencl'])
endif
if 'webgpu' in plugins
  program = executable(
    'webgpu_test',
    '../plugins/webgpu/tests/failures_test.cpp',
    cpp_args: failing_driver_flags,
    link_with: catch_main,
    dependencies: [catch2, isobit, webgpu_core],
    build_rpath: wgpu_paths.get('build_rpath', ''),
    override_options: quick_build,
    build_by_default: false,
  )
  test_programs += program
  test('webgpu', program, depends: [plugins['webgpu'], failing_driver], timeout: 600)
endif
# It needs a GPU, so test_cuda.py runs it.
if 'cuda' in plugins
  test_programs += executable(
    'cuda_test',
    '../plugins/cuda/driver.cpp',
    '../plugins/cuda/tests/interop_test.cpp',
    link_with: catch_main,
    dependencies: [catch2, internal, isobit, cuda_headers, cuda_folder, dl, threads],
    override_options: quick_build,
    build_by_default: false,
  )
endif
alias_target('test-programs', test_programs)
