subdir('vit')
if get_option('wheel')
  subdir_done()
endif

subdir('mlp')
examples = [
  executable('host-c', 'host.c', dependencies: isobit),
  executable('host-cpp', 'host.cpp', dependencies: isobit),
]
if mpi.found()
  examples += executable('average-gradients', 'mpi/average_gradients.c', dependencies: isobit_mpi)
endif
