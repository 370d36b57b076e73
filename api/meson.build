api = declare_dependency(include_directories: 'include')
api_include_folder = meson.current_source_dir() / 'include'
install_subdir('include/isobit', install_dir: get_option('includedir'))
meson.override_dependency('isobit-plugin', api)
