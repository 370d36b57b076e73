executable(
  'mlp',
  'command_line.cpp',
  'dataset.cpp',
  'main.cpp',
  'network.cpp',
  'quantisation.cpp',
  'report.cpp',
  'training.cpp',
  dependencies: [isobit, fmt, json, dependency('zlib', include_type: 'system')],
  # Optimising further would cost build time and gain nothing, since the library does the work.
  override_options: ['optimization=1'],
)

if 'cpu' in plugins
  test_programs += shared_module(
    'isobit_careless',
    'tests/careless.c',
    name_prefix: '',
    c_args: '-DCPU_PLUGIN="@0@"'.format(plugins['cpu'].full_path()),
    dependencies: [dl, plugin_exports, api],
    build_by_default: false,
  )
endif
