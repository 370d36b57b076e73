project(
  'isobit-minimal',
  'c',
  version: '0.1.0',
  meson_version: '>=0.58',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=c99',
  ],
)

# Headers and flags alone: a plugin never links libisobit.
sdk = dependency('isobit-plugin')

plugin = shared_module(
  'isobit_minimal',
  'backend.c',
  name_prefix: '',
  dependencies: sdk,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: sdk.get_variable('plugindir'),
)

tool = find_program('isobit', dirs: sdk.get_variable('bindir'), required: false, disabler: true)
test('conform', tool, args: ['conform', '--plugin', plugin], timeout: 600)
