subdir('vit')
if not developing
  subdir_done()
endif

subdir('mlp')
examples = [
  executable('host-c', 'host.c', dependencies: isobit),
  executable('host-cpp', 'host.cpp', dependencies: isobit),
]
# Users build it as a project of its own.
test_programs += shared_module(
  'isobit_minimal',
  'minimal/backend.c',
  name_prefix: '',
  c_args: '-Wno-unused-parameter',
  dependencies: plugin_sdk,
  build_by_default: false,
)
if mpi.found()
  examples += executable('average-gradients', 'mpi/average_gradients.c', dependencies: isobit_mpi)
endif
