# Never installed. The tool looks for them in the folder `peers` beside it.
run_command('ln', '-sfn', 'bench/peers', meson.current_build_dir() / '../../peers', check: true)

foreach script : ['calls.py', 'serving.py', 'vit.py']
  configure_file(input: script, output: script, copy: true)
endforeach

peers = []
if 'cpu' in plugins
  # Built as an application that wants speed would build them.
  sparse_peers = static_library(
    'sparse_peers',
    'eigen.cpp',
    'factors.cpp',
    cpp_args: ['-DNDEBUG', '-ffp-contract=fast'],
    dependencies: [internal, openmp, dependency('eigen3', required: false, include_type: 'system')],
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['optimization=3', 'unity=off'],
  )
  peers += shared_module('cpu', 'cpu.cpp', 'fftw.cpp', 'libmvec.cpp', 'onednn.cpp', 'openblas.cpp', name_prefix: '', dependencies: [internal, dl, onednn, openmp], link_with: sparse_peers, gnu_symbol_visibility: 'inlineshidden')
endif

if 'cuda' in plugins
  cuda_libraries = []
  foreach name : ['cublas', 'cudart_static']
    cuda_libraries += cpp.find_library(name, dirs: [cuda_root / 'lib64', cuda_root / 'lib'], required: false, disabler: true)
  endforeach
  cuda_objects = []
  foreach name : ['cub_sum', 'cuda_functions']
    cuda_objects += custom_target(
      input: name + '.cu',
      output: name + '.o',
      depend_files: name + '.hpp',
      command: [nvcc, '-c', '-O2', '-std=c++17', '-Xcompiler=-fPIC', cuda_architectures, gpu_includes, '-o=@OUTPUT@', '@INPUT@'],
    )
  endforeach
  cuda_peer = shared_module('cuda', 'cublas.cpp', 'cuda.cpp', 'cudnn.cpp', 'cusparse.cpp', cuda_objects, name_prefix: '', dependencies: [internal, cuda_headers, cuda_folder, cuda_libraries, dl, threads], gnu_symbol_visibility: 'inlineshidden')
  if not is_disabler(cuda_peer)
    peers += cuda_peer
  endif
endif

if mpi.found()
  executable('allreduce', 'allreduce.cpp', dependencies: [internal, isobit_mpi], override_options: ['optimization=1'])
endif
