if not get_option('cblas').require(highway.found(), error_message: 'it needs Highway').allowed()
  backend_summary += {'cblas': 'off: it needs Highway'}
  subdir_done()
endif

backends += {
  'cblas': {
    'sources': files('elementwise.cpp', 'library.cpp', 'library_file.cpp', 'plugin.cpp', 'product.cpp', 'reduction.cpp'),
    'dependencies': [cpu_kernels, dl, threads],
  },
}

foreach name, defines : {'plain': [], 'threaded': ['-DTHREADED'], 'serial': ['-DSERIAL'], 'partial': ['-DPARTIAL']}
  test_programs += shared_module(name + '_blas', 'tests/mock_blas.c', c_args: defines, dependencies: threads, build_by_default: false)
endforeach
