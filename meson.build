project(
  'isobit',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3',
  default_options: [
    'buildtype=custom',
    'optimization=2',
    'debug=false',
    'c_std=c99',
    'cpp_std=c++20',
    'warning_level=2',
    'pkgconfig.relocatable=true',
    # Most of a file's time goes to the standard library's templates, which files then share.
    'unity=on',
    'unity_size=10',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
add_project_arguments(
  # The error bounds count every rounding, so the compiler must not fuse any.
  '-ffp-contract=off',
  '-fno-math-errno',
  # Zero is the default of every field in the API's structs.
  '-Wno-missing-field-initializers',
  '-DISOBIT_VERSION="@0@"'.format(meson.project_version()),
  language: ['c', 'cpp'],
)
# From GCC 13, it suspects any function that takes a temporary and returns a reference.
add_project_arguments(cpp.get_supported_arguments('-Wno-dangling-reference'), language: 'cpp')

if get_option('wheel')
  subdir('host/python/needs')
endif
boost = dependency('boost', include_type: 'system')
dl = dependency('dl')
fmt = dependency('fmt', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
threads = dependency('threads')
xxhash = dependency('libxxhash', include_type: 'system').partial_dependency(compile_args: true, includes: true)
python = find_program('python3')

bindir = get_option('prefix') / get_option('bindir')
libdir = get_option('prefix') / get_option('libdir')
# From the tool's folder, so that an installed tree can be moved.
bin_to_lib = fs.relative_to(libdir, bindir)
# Without this there are no tests, benchmark peers or examples.
developing = not get_option('wheel') and not meson.is_subproject()
has_tool = get_option('tool') == 'true' or (get_option('tool') == 'auto' and not meson.is_subproject())

subdir('api')
# For the project's own sources, which include each other from the root.
internal = declare_dependency(include_directories: '.', dependencies: api)

# What `ninja test-programs` builds. Any part may add to it before `testing`.
test_programs = []

subdir('host')
subdir('host/mpi')
subdir('plugins')
if has_tool
  subdir('conformance')
  subdir('examples')
  subdir('tools')
endif
subdir('host/python')
if not get_option('wheel')
  subdir('packaging')
endif
if not (developing and has_tool)
  subdir_done()
endif

subdir('api/tests')
subdir('conformance/references')
subdir('host/mpi/tests')
subdir('host/tests/plugins')
subdir('host/tests/stress')
subdir('testing/sanitizers')
subdir('testing')
