python_package = []
foreach interpreter : interpreters
  needs = [nanobind_headers, interpreter.dependency().as_system()]
  # Optimising these further would double the build time, and gain a few nanoseconds a call.
  options = ['optimization=1']
  nanobind = static_library(
    'nanobind' + interpreter.language_version(),
    nanobind_source,
    cpp_args: '-DNB_BUILD',
    dependencies: needs,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: options + ['unity=off'],
    build_by_default: false,
  )
  python_package += interpreter.extension_module(
    '_native',
    native_sources,
    dependencies: [internal, isobit, dl, mpi_headers, needs],
    link_with: nanobind,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: options,
    install: python_package.length() == 0,
    install_rpath: get_option('wheel') ? '' : '$ORIGIN' / fs.relative_to(libdir, get_option('prefix') / interpreter.get_install_dir() / 'isobit'),
    subdir: 'isobit',
  )
endforeach

if meson.can_run_host_binaries()
  python_package += custom_target(
    input: ['../write_stub.py', python_package[0], '_catalogue.py'],
    output: '_ops.pyi',
    command: [interpreters[0], '-B', '@INPUT0@', '@OUTPUT@'],
    depends: host_library,
    install: true,
    install_dir: interpreters[0].get_install_dir() / 'isobit',
  )
endif

modules = [
  '__init__.py',
  '__main__.py',
  '_catalogue.py',
  '_converting.py',
  '_devices.py',
  '_dtypes.py',
  '_errors.py',
  '_native.pyi',
  '_ops.py',
  '_pytorch.py',
  '_solvers.py',
  '_sparse.py',
  '_tensor.py',
  'mpi.py',
  'py.typed',
  'torch/__init__.py',
  'torch/_dispatch.py',
  'torch/_norms.py',
  'torch/_moves.py',
  'torch/_pointwise.py',
  'torch/_products.py',
  'torch/_recipes.py',
  'torch/_reductions.py',
  'torch/_resizing.py',
]
interpreters[0].install_sources(modules, subdir: 'isobit', preserve_path: true)
foreach module : modules
  link = meson.current_build_dir() / module
  run_command('mkdir', '-p', fs.parent(link), check: true)
  run_command('ln', '-sfn', meson.current_source_dir() / module, link, check: true)
endforeach
alias_target('python-package', python_package)
