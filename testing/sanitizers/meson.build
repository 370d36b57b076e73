# A sanitized build makes the library, the plugins and the stress test. The plain build's other
# programs load them.
faults = shared_module('faults', 'faults.c', dependencies: [api, threads], build_by_default: false)
runtime = [host_library]
foreach name, plugin : plugins
  runtime += plugin
endforeach
alias_target('sanitized', runtime, faults, stress, simulated_plugins)
