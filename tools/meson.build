tool = executable(
  'isobit',
  'arguments.cpp',
  'bench/bench.cpp',
  'bench/benchmarks.cpp',
  'bench/inputs.cpp',
  'bench/matrices.cpp',
  'bench/measure.cpp',
  'bench/overheads.cpp',
  'bench/products.cpp',
  'bench/race.cpp',
  'compare.cpp',
  'conform.cpp',
  'conform_summary.cpp',
  'devices.cpp',
  'main.cpp',
  'ops.cpp',
  'run.cpp',
  'solve.cpp',
  'terminal.cpp',
  dependencies: [conformance, dl, json, dependency('boost', modules: 'program_options', include_type: 'system')],
  # Optimising the JSON code in each command would double the build time, and gain nothing.
  override_options: ['optimization=1'],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

subdir('bench/peers')
