opencl = dependency('OpenCL', required: get_option('opencl'), include_type: 'system')
if not opencl.found()
  backend_summary += {'opencl': 'off: it needs the OpenCL headers and loader'}
  subdir_done()
endif

backends += {
  'opencl': {
    'sources': [
      files('api.cpp', 'cache.cpp', 'context.cpp', 'discovery.cpp', 'plugin.cpp', 'programs.cpp', 'queue.cpp', 'routine.cpp'),
      custom_target(input: gpu_sources, output: 'sources.cpp', depfile: 'sources.d', command: embed_command),
    ],
    'dependencies': [gpu_plans, opencl, dl, threads, xxhash],
  },
}
