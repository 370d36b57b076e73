# The test driver, which is never installed.
if 'opencl' not in backends
  subdir_done()
endif

driver_sources = files('driver/commands.cpp', 'driver/device.cpp', 'driver/memory.cpp', 'driver/modules.cpp', 'driver/spirv.cpp')

# The loader refuses a driver that lacks a table, so those that ours leaves out are named empty ones.
table_names = ['grep', '-oh', '^\\(ze_result_t \\)\\?ze[st]\\?Get[A-Za-z]*ProcAddrTable(']
headers = level_zero.get_variable('includedir') / 'level_zero'
filled = run_command(table_names, driver_sources, check: true).stdout()
empty_tables = []
foreach name : run_command(table_names, headers / 'ze_ddi.h', headers / 'zes_ddi.h', headers / 'zet_ddi.h', check: true).stdout().split()
  if name not in filled
    empty_tables += '-Wl,--defsym=@0@=isobit_empty_table'.format(name.strip('('))
  endif
endforeach

ze_test_driver = shared_module(
  'ze_test_driver',
  driver_sources,
  '../../opencl/api.cpp',
  cpp_args: '-DCL_TARGET_OPENCL_VERSION=200',
  # The loader has functions of the same names.
  link_args: [empty_tables, '-Wl,-Bsymbolic'],
  dependencies: [internal, level_zero.partial_dependency(compile_args: true, includes: true), opencl, threads],
  override_options: ['optimization=0'],
  build_by_default: false,
)
test_programs += ze_test_driver
