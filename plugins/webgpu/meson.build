wanted = get_option('webgpu')
if wanted.disabled()
  backend_summary += {'webgpu': 'off: it is disabled'}
  subdir_done()
endif

# `./dev` puts wgpu-native into the checkout's build folder. Elsewhere it is the system's.
wgpu_folder = meson.project_source_root() / 'build' / 'wgpu'
wgpu_paths = {}
if fs.exists(wgpu_folder / 'lib' / 'libwgpu_native.so')
  # It has no SONAME, so linking it by its path would record that path.
  wgpu = declare_dependency(
    compile_args: ['-isystem', wgpu_folder / 'include'],
    link_args: ['-L' + wgpu_folder / 'lib', '-lwgpu_native'],
  )
  # Not beside the plugins, where the loader would take it for one.
  custom_target(
    output: 'libwgpu_native.so',
    command: ['cp', wgpu_folder / 'lib' / 'libwgpu_native.so', '@OUTPUT@'],
    install: true,
    install_dir: get_option('libdir') / 'isobit-wgpu',
  )
  wgpu_paths = {'build_rpath': wgpu_folder / 'lib', 'install_rpath': '$ORIGIN/../isobit-wgpu'}
else
  wgpu = cpp.find_library('wgpu_native', has_headers: ['webgpu.h', 'wgpu.h'], required: wanted)
  # The C API changes between releases, and its headers state no version.
  if not wgpu.found() or not cpp.has_header_symbol('wgpu.h', 'wgpuQueueGetTimestampPeriod', required: wanted)
    backend_summary += {'webgpu': 'off: it needs wgpu-native 27 and its headers'}
    subdir_done()
  endif
endif

shaders = files(
  'shaders/accumulator.wgsl',
  'shaders/arithmetic.wgsl',
  'shaders/clear.wgsl',
  'shaders/dense_sum.wgsl',
  'shaders/elements.wgsl',
  'shaders/equations.wgsl',
  'shaders/extract.wgsl',
  'shaders/fold.wgsl',
  'shaders/fold_parameters.wgsl',
  'shaders/formats.wgsl',
  'shaders/moves.wgsl',
  'shaders/pass.wgsl',
  'shaders/rounding.wgsl',
  'shaders/scan.wgsl',
  'shaders/single.wgsl',
  'shaders/step.wgsl',
  'shaders/vectors.wgsl',
  'shaders/wide.wgsl',
)

# All but the entry point, so that the tests can reach it too.
webgpu_core = declare_dependency(
  link_with: static_library(
    'webgpu',
    'box.cpp',
    'context.cpp',
    'discovery.cpp',
    'driver_guard.cpp',
    'import_patch.cpp',
    'kernel.cpp',
    'limits.cpp',
    'pipelines.cpp',
    'plan.cpp',
    'plan_elementwise.cpp',
    'plan_equations.cpp',
    'plan_extract.cpp',
    'plan_fold.cpp',
    'plan_scan.cpp',
    'planners.cpp',
    'schedule.cpp',
    'transfers.cpp',
    custom_target(input: shaders, output: 'shaders.cpp', depfile: 'shaders.d', command: embed_command),
    dependencies: [plugin_common, wgpu],
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['unity_size=20'],
  ),
  dependencies: [plugin_common, wgpu, dl, threads],
)
backends += {'webgpu': {'sources': files('plugin.cpp'), 'dependencies': webgpu_core} + wgpu_paths}

subdir('tests')
