common_support = files('fourier/problem.cpp', 'fourier/roots.cpp', 'fourier/tables.cpp', 'host_memory.cpp')
plugin_common = declare_dependency(
  link_with: static_library(
    'common',
    'elementwise.cpp',
    'pass_builder.cpp',
    'problems.cpp',
    'read_normalization.cpp',
    'read_product.cpp',
    'read_reduction.cpp',
    'residues.cpp',
    'scan.cpp',
    'sequence_builder.cpp',
    'sparse/pivots.cpp',
    'sparse/problem.cpp',
    'sparse/recurrence.cpp',
    common_support,
    'accumulation_passes.cpp',
    'sparse/levels.cpp',
    dependencies: internal,
    gnu_symbol_visibility: 'inlineshidden',
  ),
  dependencies: internal,
)
plugin_exports = declare_dependency(link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map')
