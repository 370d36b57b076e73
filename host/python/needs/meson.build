# pip shows a failed build's last lines, so this names at once all that the system lacks.
lacking = []
foreach name, package : {
  'fmt': 'libfmt-dev',
  'nlohmann_json': 'nlohmann-json3-dev',
  'libxxhash': 'libxxhash-dev',
  'zlib': 'zlib1g-dev',
  'mpfr': 'libmpfr-dev',
  'gmp': 'libgmp-dev',
  'libhwy': 'libhwy-dev',
}
  if not dependency(name, required: false, include_type: 'system').found()
    lacking += package
  endif
endforeach
if not dependency('boost', modules: 'program_options', required: false, include_type: 'system').found()
  lacking += 'libboost-program-options-dev'
endif
if not cpp.has_header('oneapi/dnnl/dnnl.h')
  lacking += 'libdnnl-dev'
endif
if not find_program('pkg-config', 'pkgconf', required: false).found()
  lacking += 'pkg-config'
endif
if lacking.length() > 0
  error('isobit needs libraries that pip cannot install. On Debian or Ubuntu: apt install ' + ' '.join(lacking))
endif
