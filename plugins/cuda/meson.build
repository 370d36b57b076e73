wanted = get_option('cuda')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: wanted)
if not nvcc.found()
  backend_summary += {'cuda': 'off: it needs nvcc'}
  subdir_done()
endif

cuda_root = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
foreach header : ['cuda.h', 'cublas_v2.h', 'cudnn_graph.h', 'nvrtc.h']
  if not cpp.has_header(header, dependencies: cuda_headers, required: wanted)
    backend_summary += {'cuda': 'off: it needs ' + header}
    subdir_done()
  endif
endforeach

# Machine code for Hopper; the driver compiles the PTX for any other.
for_any = '-gencode=arch=compute_75,code=compute_75'
cuda_architectures = ['-gencode=arch=compute_90,code=[sm_90,compute_90]', for_any]
cuda_modules = {}
foreach name, module : gpu_modules
  # What `residues` expects of Hopper does not hold for its successors.
  targets = name.startswith('residues') ? ['-gencode=arch=compute_90,code=sm_90', for_any] : cuda_architectures
  cuda_modules += {name: {'source': module['source'], 'flags': [targets, '-DGROUP=256', module['defines']]}}
endforeach
foreach name : ['residue_product', 'ring_tiles']
  cuda_modules += {
    name: {'source': files(name + '.cu'), 'flags': ['-gencode=arch=compute_90a,code=sm_90a', '-DGROUP=128', '-DTYPE=ISOBIT_F32']},
  }
endforeach

fatbins = []
foreach name, module : cuda_modules
  fatbins += custom_target(
    input: module['source'],
    output: name + '.fatbin',
    depfile: name + '.d',
    command: [
      nvcc,
      '--fatbin',
      '-x=cu',
      '-std=c++17',
      '--fmad=false',
      '--compress-mode=size',
      module['flags'],
      gpu_includes,
      '-MD',
      '-MF=@DEPFILE@',
      '-o=@OUTPUT@',
      '@INPUT@',
    ],
  )
endforeach

cuda_folder = declare_dependency(compile_args: '-DISOBIT_CUDA_LIBRARIES="@0@"'.format(cuda_root / 'lib64'))
backends += {
  'cuda': {
    'sources': [
      files('context.cpp', 'cublas.cpp', 'cudnn.cpp', 'driver.cpp', 'exact.cpp', 'fast.cpp', 'plugin.cpp', 'residue_product.cpp', 'routine.cpp', 'stream.cpp'),
      custom_target(input: fatbins, output: 'fatbins.cpp', depfile: 'fatbins.d', command: embed_command),
    ],
    'dependencies': [gpu_plans, cuda_headers, cuda_folder, dl, threads],
  },
}
