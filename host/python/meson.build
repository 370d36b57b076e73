# The package is laid out in the build tree too: put this folder's twin on PYTHONPATH.
wanted = get_option('python')
python_module = import('python')
if meson.is_subproject()
  wanted = wanted.disable_auto_if(true)
endif
interpreters = []
problem = ''
if wanted.disabled()
  problem = 'it is disabled'
else
  interpreters += python_module.find_installation(pure: false, required: wanted)
  if not interpreters[0].found() or not interpreters[0].dependency(required: wanted).found()
    problem = 'it needs Python and its headers'
  else
    found = run_command(interpreters[0], '-c', 'import nanobind; print(nanobind.source_dir())', check: false)
    if found.returncode() != 0
      problem = 'it needs the Python package nanobind'
    endif
  endif
endif
wanted.require(problem == '', error_message: problem)
summary('python', problem == '' ? 'on' : 'off: ' + problem, section: 'Bindings')
if problem != ''
  subdir_done()
endif

if get_option('test_python') != ''
  other = python_module.find_installation(get_option('test_python'), pure: false)
  if other.language_version() != interpreters[0].language_version()
    interpreters += other
  endif
endif

nanobind_root = fs.parent(found.stdout().strip())
nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_root / 'include',
    '-isystem' + nanobind_root / 'ext/robin_map/include',
    '-isystem' + nanobind_root / 'src',
    '-DNDEBUG',
    '-DNB_COMPACT_ASSERTIONS',
    '-fno-strict-aliasing',
  ],
)
native_sources = files(
  'native/calls.cpp',
  'native/dlpack.cpp',
  'native/keywords.cpp',
  'native/module.cpp',
  'native/numbers.cpp',
  'native/operands.cpp',
  'native/place.cpp',
  'native/sparse.cpp',
  'native/views.cpp',
)
mpi_headers = []
if mpi.found()
  native_sources += files('native/mpi.cpp')
  mpi_headers = declare_dependency(
    compile_args: '-DISOBIT_HAS_MPI',
    dependencies: mpi_api.partial_dependency(compile_args: true, includes: true),
  )
endif
# nanobind comes as source. Through a system include path, it is not held to this project's warnings.
nanobind_source = custom_target(output: 'nanobind.cpp', command: ['echo', '#include <nb_combined.cpp>'], capture: true)

subdir('isobit')
