# The driver that fails on request, which is never installed.
failing_driver = shared_module(
  'failing_vulkan_driver',
  'failing_driver.cpp',
  dependencies: [internal, dl],
  override_options: ['optimization=0'],
  build_by_default: false,
)
configure_file(
  output: 'failing_driver.json',
  input: 'failing_driver.json.in',
  configuration: {'library': failing_driver.full_path()},
)
test_programs += failing_driver
failing_driver_flags = [
  '-DFAILING_DRIVER="@0@"'.format(failing_driver.full_path()),
  '-DFAILING_MANIFEST="@0@"'.format(meson.current_build_dir() / 'failing_driver.json'),
]
