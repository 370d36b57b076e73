gpu_plans = declare_dependency(
  link_with: static_library(
    'gpu',
    'fourier_tables.cpp',
    'limits.cpp',
    'plan.cpp',
    'plan_elementwise.cpp',
    'plan_fourier.cpp',
    'plan_lines.cpp',
    'plan_panels.cpp',
    'plan_product.cpp',
    'plan_recurrence.cpp',
    'plan_reduction.cpp',
    'plan_sparse.cpp',
    'plan_sparse_product.cpp',
    'routes.cpp',
    'plan_accumulation.cpp',
    dependencies: plugin_common,
    gnu_symbol_visibility: 'inlineshidden',
    build_by_default: false,
  ),
  dependencies: plugin_common,
)

# Each file of kernels, and the dtypes that it is compiled for.
floats = ['f32', 'f16', 'bf16']
words = ['u64', 'u32']
gpu_dtypes = {
  'accumulate': [],
  'arithmetic': ['f64', 'f32'],
  'by_element': [],
  'cast': words,
  'extract': [],
  'finish': [],
  'fourier': ['f64', 'f32', 'u32'],
  'fold': [],
  'functions': ['f64', 'f32'],
  'halves': ['f16', 'bf16'],
  'integers': words,
  'move': words,
  'multiply': ['f64', 'f32'],
  'pack': floats,
  'packed': [],
  'pack_doubles': [],
  'random': [],
  'recurrence': [],
  'redo': ['f64', 'f32'],
  'residues': ['f64', 'f32'],
  'rows': [],
  'scan': [],
  'settle': [],
  'short_windows': floats,
  'singly': ['f64', 'f32'],
  'spmv': [],
  'sum': floats,
  'thin_product': floats,
  'tiles': floats,
}

gpu_sources = []
gpu_modules = {}
foreach file, dtypes : gpu_dtypes
  source = files('kernels' / file + '.cl')
  gpu_sources += source
  if dtypes.length() == 0
    gpu_modules += {file: {'source': source, 'defines': ['-DTYPE=ISOBIT_F32']}}
  endif
  foreach dtype : dtypes
    gpu_modules += {f'@file@_@dtype@': {'source': source, 'defines': ['-DTYPE=ISOBIT_' + dtype.to_upper()]}}
  endforeach
endforeach

gpu_includes = ['-I' + meson.project_source_root(), '-I' + api_include_folder]
embed_command = [
  python,
  files('embed.py'),
  '--output=@OUTPUT@',
  '--depfile=@DEPFILE@',
  '--include=' + meson.project_source_root(),
  '--include=' + api_include_folder,
  '@INPUT@',
]
