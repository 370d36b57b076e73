wanted = get_option('cpu')
highway = dependency('libhwy', required: wanted, include_type: 'system')
if highway.found()
  # Watching the scope of each inlined vector would double the time to compile.
  unscoped = 'address' in get_option('b_sanitize') ? ['-fno-sanitize-address-use-after-scope'] : []
  # The cblas plugin stages its operands with these too.
  cpu_kernels = declare_dependency(
    link_with: static_library(
      'cpu_kernels',
      'access.cpp',
      'by_element.cpp',
      'elementwise.cpp',
      'fold.cpp',
      'fold_operands.cpp',
      'fourier.cpp',
      'fourier_sweeps.cpp',
      'fourier_tiles.cpp',
      'functions.cpp',
      'isa.cpp',
      'memory.cpp',
      'pipeline.cpp',
      'random.cpp',
      'product.cpp',
      'product_kept.cpp',
      'product_operands.cpp',
      'product_redo.cpp',
      'reduction.cpp',
      'rows.cpp',
      'scan.cpp',
      'sequence.cpp',
      'simd/blocks.cpp',
      'simd/elementwise.cpp',
      'simd/fourier.cpp',
      'simd/functions.cpp',
      'simd/random.cpp',
      'simd/product.cpp',
      'simd/residues.cpp',
      'simd/fold.cpp',
      'simd/rows.cpp',
      'simd/sparse.cpp',
      'simd/sum.cpp',
      'sparse_extracts.cpp',
      'sparse_product.cpp',
      'sparse_recurrence.cpp',
      'sparse_schedule.cpp',
      'accumulation.cpp',
      # No kernel reads the status flags, and GCC will not turn a branch into vectors otherwise.
      cpp_args: ['-fno-trapping-math', '-fopenmp-simd', unscoped],
      dependencies: [plugin_common, highway],
      gnu_symbol_visibility: 'inlineshidden',
      # Highway includes a file again for each target, and inlining is tuned file by file.
      override_options: ['unity=off'],
      build_by_default: false,
    ),
    dependencies: plugin_common,
  )
endif

onednn = cpp.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.h', required: wanted)
openmp = dependency('openmp', language: 'cpp', required: wanted)
if not (highway.found() and onednn.found() and openmp.found())
  backend_summary += {'cpu': 'off: it needs Highway, oneDNN and OpenMP'}
  subdir_done()
endif

backends += {
  'cpu': {
    'sources': files('amx.cpp', 'plugin.cpp', 'product_fast.cpp', 'product_residues.cpp'),
    'dependencies': [cpu_kernels, onednn, openmp],
  },
}
