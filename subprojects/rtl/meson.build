project(
  'isobit-rtl',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.1',
  default_options: ['cpp_std=c++20', 'debug=false', 'optimization=2', 'warning_level=2'],
)

sdk = dependency('isobit-plugin')
verilator = find_program('verilator', native: true, version: '>=5.006')
verilator_root = run_command(verilator, '--getenv', 'VERILATOR_ROOT', check: true).stdout().strip()
runtime = declare_dependency(
  compile_args: ['-isystem' + verilator_root / 'include', '-isystem' + verilator_root / 'include/vltstd'],
  dependencies: dependency('threads'),
)

hardware = []
foreach name : import('fs').read('hardware/sources.txt').split()
  hardware += files('hardware' / name)
endforeach
verilated = custom_target(
  'verilated',
  input: hardware,
  output: ['model.cpp', 'model.hpp', 'runtime.cpp'],
  command: [find_program('python3', native: true), files('verilate.py'), verilator, '@OUTPUT@', '@INPUT@'],
)
model = static_library(
  'model',
  verilated,
  cpp_args: '-w',
  dependencies: runtime,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['unity=off'],
)

driver = static_library(
  'driver',
  'driver/chip.cpp',
  'driver/fusion.cpp',
  'driver/job.cpp',
  'driver/options.cpp',
  'driver/plugin.cpp',
  'driver/tiler.cpp',
  'driver/waveform.cpp',
  verilated[1],
  cpp_args: ['-Wno-missing-field-initializers', '-DRTL_VERSION="@0@"'.format(meson.project_version())],
  dependencies: [sdk, runtime],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['unity=on', 'unity_size=10'],
)
# A parent project makes the module from this, in the folder where it keeps its plugins.
plugin = declare_dependency(link_whole: driver, link_with: model, dependencies: dependency('threads'))

if not meson.is_subproject()
  shared_module(
    'isobit_rtl',
    name_prefix: '',
    dependencies: plugin,
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'driver/exports.map',
    link_depends: 'driver/exports.map',
    install: true,
    install_dir: sdk.get_variable('plugindir', default_value: get_option('libdir') / 'isobit').replace('\\ ', ' '),
  )
endif
