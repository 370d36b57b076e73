# Each backend adds itself to `backends`, or says in the summary why it is off. The modules are
# made here, so that they share the one folder that the library searches.
backends = {}
backend_summary = {}

subdir('common')
subdir('gpu')
subdir('cpu')
subdir('cblas')
subdir('cuda')
subdir('opencl')
subdir('level_zero')
subdir('webgpu')
subdir('rtl')

plugins = {}
foreach name, backend : backends
  plugins += {
    name: shared_module(
      'isobit_' + name,
      backend['sources'],
      name_prefix: '',
      dependencies: [backend['dependencies'], plugin_exports],
      gnu_symbol_visibility: 'inlineshidden',
      build_rpath: backend.get('build_rpath', ''),
      install_rpath: backend.get('install_rpath', ''),
      install: true,
      install_dir: get_option('libdir') / 'isobit',
    ),
  }
  backend_summary += {name: 'on'}
endforeach
foreach name : backend_summary.keys()
  if get_option(name).disabled()
    backend_summary += {name: 'off: it is disabled'}
  endif
endforeach
summary(backend_summary, section: 'Backends')
