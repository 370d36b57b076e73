host_library = shared_library(
  'isobit',
  'api/call.cpp',
  'api/catalogue.cpp',
  'api/device.cpp',
  'api/files.cpp',
  'api/library.cpp',
  'api/loader.cpp',
  'api/tensor.cpp',
  'api/view.cpp',
  'catalogue.cpp',
  'device.cpp',
  'elf_check.cpp',
  'errors.cpp',
  'files/file_io.cpp',
  'files/npy.cpp',
  'files/safetensors.cpp',
  'handles.cpp',
  'kernel.cpp',
  'ops/conv2d.cpp',
  'ops/elementwise.cpp',
  'ops/matmul.cpp',
  'ops/moves.cpp',
  'ops/op.cpp',
  'ops/reduction.cpp',
  'plugin.cpp',
  'process.cpp',
  'registry.cpp',
  'thread_pool.cpp',
  'view.cpp',
  cpp_args: ['-DBOOST_DLL_USE_STD_FS'],
  dependencies: [internal, boost, dl, fmt, json, threads, xxhash],
  gnu_symbol_visibility: 'inlineshidden',
  # Its worker threads and fork handlers outlive any dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  soversion: 1,
  install: true,
)
isobit = declare_dependency(link_with: host_library, dependencies: api)
meson.override_dependency('isobit', isobit)

# The library looks for plugins in the folder `isobit` beside it.
run_command('ln', '-sfn', '../plugins', meson.current_build_dir() / 'isobit', check: true)
