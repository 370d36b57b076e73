verilator = find_program('verilator', native: true, version: '>=5.006', required: get_option('rtl'))
if not verilator.found()
  backend_summary += {'rtl': 'off: it needs Verilator 5.006 or later'}
  subdir_done()
endif

backends += {'rtl': {'sources': [], 'dependencies': subproject('rtl').get_variable('plugin')}}
