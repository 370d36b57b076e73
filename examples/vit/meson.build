# Optimising further would cost build time and gain nothing, since the library does the work.
vit_options = ['optimization=1']

# `isobit bench` times this part too.
vit_network = static_library('vit_network', 'network.cpp', 'seeded.cpp', dependencies: isobit, override_options: vit_options)

if not developing
  subdir_done()
endif

image_libraries = []
foreach name : ['libjpeg', 'libpng']
  image_libraries += dependency(name, required: get_option('vit'), include_type: 'system', disabler: true)
endforeach

executable(
  'vit',
  'checkpoint.cpp',
  'command_line.cpp',
  'hub.cpp',
  'image.cpp',
  'jpeg.cpp',
  'main.cpp',
  'pixels.cpp',
  'png.cpp',
  'report.cpp',
  link_with: vit_network,
  dependencies: [isobit, fmt, json, image_libraries],
  override_options: vit_options,
)
