# A library of its own, so that libisobit runs where there is no MPI.
mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
summary('mpi', mpi.found() ? 'on' : 'off: it needs Open MPI', section: 'Libraries')
if not mpi.found()
  subdir_done()
endif

mpi_api = declare_dependency(
  include_directories: 'include',
  # MPI's C++ bindings would need a library of their own.
  compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
  dependencies: [isobit, mpi],
)
# GCC turns its loops into vectors only with these two. Nothing reads the status flags.
pair_sums = static_library(
  'pair_sums',
  'pair_sums.cpp',
  cpp_args: '-fno-trapping-math',
  override_options: ['optimization=3'],
  dependencies: [internal, mpi_api],
  gnu_symbol_visibility: 'inlineshidden',
)
mpi_library = shared_library(
  'isobit_mpi',
  'allreduce.cpp',
  'api.cpp',
  'local.cpp',
  'matmul.cpp',
  'shard.cpp',
  'team.cpp',
  link_with: pair_sums,
  dependencies: [internal, mpi_api],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  soversion: 1,
  install: true,
  install_rpath: '$ORIGIN',
)
install_headers('include/isobit/mpi.h', subdir: 'isobit')
isobit_mpi = declare_dependency(link_with: mpi_library, dependencies: mpi_api)
meson.override_dependency('isobit-mpi', isobit_mpi)
