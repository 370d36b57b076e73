wanted = get_option('level_zero')
level_zero = dependency('libze_loader', required: wanted, include_type: 'system')
if not level_zero.found()
  backend_summary += {'level_zero': 'off: it needs the Level Zero headers and loader'}
  subdir_done()
endif
