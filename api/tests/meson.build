# Against the frozen headers alone.
frozen = declare_dependency(
  include_directories: '../abi/v1/include',
  compile_args: ['-D_DEFAULT_SOURCE', '-Wno-unused-parameter'],
)
test_programs += [
  shared_module('isobit_v1', '../abi/v1/plugin.c', name_prefix: '', dependencies: frozen, build_by_default: false),
  executable('v1_application', '../abi/v1/application.c', dependencies: frozen, link_with: host_library, build_by_default: false),
]

foreach name, defines : {'scalar': [], 'scalar_no_f64': ['-DISOBIT_NO_F64']}
  test_programs += shared_module(
    'isobit_' + name,
    'scalar_plugin.cpp',
    name_prefix: '',
    cpp_args: [f'-DNAME="@name@"', defines],
    dependencies: plugin_sdk,
    override_options: ['optimization=1'],
    build_by_default: false,
  )
endforeach
