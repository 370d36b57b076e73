# What other builds find an installed isobit by, and the manual. No file holds the prefix.
pkgconfig = import('pkgconfig')
description = 'Numeric kernels that return the same bits on every device'
pkgconfig.generate(
  host_library,
  name: 'isobit',
  description: description,
  variables: ['bindir=${prefix}' / get_option('bindir'), 'plugindir=${libdir}/isobit'],
)
pkgconfig.generate(
  name: 'isobit-plugin',
  description: 'The headers that a backend for isobit builds against',
  version: meson.project_version(),
  libraries: [api, '-lm'],
  extra_cflags: plugin_flags,
  variables: ['bindir=${prefix}' / get_option('bindir'), 'plugindir=${libdir}/isobit'],
  uninstalled_variables: ['bindir=${prefix}/tools', 'plugindir=${prefix}/plugins'],
)
if mpi.found()
  pkgconfig.generate(
    mpi_library,
    name: 'isobit-mpi',
    description: 'Sums and products across MPI ranks; compile with mpicc',
    requires: 'isobit',
  )
endif

foreach name : ['isobitConfig', 'isobitConfigVersion']
  configure_file(
    input: name + '.cmake.in',
    output: name + '.cmake',
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'LIB_TO_BIN': fs.relative_to(bindir, libdir),
      'LIB_TO_INCLUDE': fs.relative_to(get_option('prefix') / get_option('includedir'), libdir),
    },
    install_dir: get_option('libdir') / 'cmake/isobit',
  )
endforeach

manual_folder = get_option('datadir') / 'doc/isobit'
install_subdir('../docs', install_dir: manual_folder)
install_data('../README.md', '../LICENSE', install_dir: manual_folder)

if has_tool and not meson.is_cross_build()
  custom_target(
    output: 'isobit.1',
    command: [python, files('write_man_page.py'), tool, '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
