# A sanitized build makes only the library and the plugins. The plain build's programs load them.
faults = shared_module('faults', 'faults.c', dependencies: [api, threads], build_by_default: false)
runtime = [host_library]
foreach name, plugin : plugins
  runtime += plugin
endforeach
alias_target('sanitized', runtime, faults)
