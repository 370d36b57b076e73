toy_faults = {
  'toy': [],
  'rounding': ['-DCHANGES_ROUNDING'],
  'missing_symbol': ['-DMISSING_SYMBOL'],
  'no_entry': ['-Disobit_plugin_entry=another_name'],
  'future': ['-DMAJOR=7'],
  'short_table': ['-DSIZE=offsetof(isobit_plugin, launch)'],
  'flushing': ['-DFLUSHES_SUBNORMALS'],
  'overrunning': ['-DWRITES_PAST_THE_END'],
}
foreach name, defines : toy_faults
  test_programs += shared_module(
    'isobit_' + name,
    'toy.c',
    name_prefix: '',
    c_args: ['-Wno-unused-parameter', f'-DNAME="@name@"', defines],
    dependencies: [api, cpp.find_library('m')],
    build_by_default: false,
  )
endforeach
toy_folder = meson.current_build_dir()

simulated_plugins = []
foreach name : ['simulated', 'simulated_plain']
  simulated_plugins += shared_module(
    'isobit_' + name,
    'simulated.cpp',
    name_prefix: '',
    cpp_args: f'-DNAME="@name@"',
    dependencies: [internal, threads],
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['optimization=0'],
    build_by_default: false,
  )
endforeach
test_programs += simulated_plugins
