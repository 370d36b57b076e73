project(
  'isobit-minimal',
  'c',
  version: '0.1.0',
  meson_version: '>=0.60',
  default_options: ['buildtype=debugoptimized', 'c_std=c99'],
)

# Headers and flags alone: a plugin never links libisobit.
sdk = dependency('isobit-plugin', required: false, allow_fallback: true)
if not sdk.found()
  error('the isobit SDK is not found; put the folder of its isobit-plugin.pc on PKG_CONFIG_PATH')
endif
# pkg-config escapes spaces.
plugindir = sdk.get_variable('plugindir').replace('\\ ', ' ')
bindir = sdk.get_variable('bindir').replace('\\ ', ' ')

plugin = shared_module(
  'isobit_minimal',
  'backend.c',
  name_prefix: '',
  dependencies: sdk,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugindir,
)

tool = find_program('isobit', dirs: bindir, required: false, disabler: true)
test('conform', tool, args: ['conform', '--plugin', plugin], timeout: 600)
