template_files = custom_target(
  input: ['../examples/minimal/README.md', '../examples/minimal/backend.c', '../examples/minimal/meson.build'],
  output: 'template_files.hpp',
  command: [python, files('embed_template.py'), '@OUTPUT@', '@INPUT@', '--bin-to-lib', bin_to_lib],
)

tool = executable(
  'isobit',
  'arguments.cpp',
  'bench/allreduce.cpp',
  'bench/bench.cpp',
  'bench/benchmarks.cpp',
  'bench/inputs.cpp',
  'bench/matrices.cpp',
  'bench/measure.cpp',
  'bench/models.cpp',
  'bench/overheads.cpp',
  'bench/products.cpp',
  'bench/python_calls.cpp',
  'bench/python_peer.cpp',
  'bench/race.cpp',
  'compare.cpp',
  'conform.cpp',
  'conform_summary.cpp',
  'devices.cpp',
  'main.cpp',
  'new_plugin.cpp',
  'ops.cpp',
  'run.cpp',
  'solve.cpp',
  'terminal.cpp',
  template_files,
  link_with: vit_network,
  dependencies: [conformance, dl, json, dependency('boost', modules: 'program_options', include_type: 'system')],
  # Optimising the JSON code in each command would double the build time, and gain nothing.
  override_options: ['optimization=1'],
  install: true,
  # A wheel's programs cannot find its libraries, so there a script starts it from among them.
  install_dir: get_option('wheel') ? get_option('libdir') / 'bin' : get_option('bindir'),
  install_rpath: get_option('wheel') ? '$ORIGIN/..' : '$ORIGIN' / bin_to_lib,
)
meson.override_find_program('isobit', tool)

if developing
  subdir('bench/peers')
endif
