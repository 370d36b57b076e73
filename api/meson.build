api = declare_dependency(include_directories: 'include')
api_include_folder = meson.current_source_dir() / 'include'
install_subdir('include/isobit', install_dir: get_option('includedir'))

# What a backend builds against.
plugin_flags = ['-ffp-contract=off']
plugin_sdk = declare_dependency(
  dependencies: api,
  compile_args: plugin_flags,
  link_args: '-lm',
  variables: {'bindir': bindir, 'plugindir': libdir / 'isobit'},
)
meson.override_dependency('isobit-plugin', plugin_sdk)
