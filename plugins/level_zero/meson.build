wanted = get_option('level_zero')
level_zero = dependency('libze_loader', required: wanted, include_type: 'system')
if not level_zero.found()
  backend_summary += {'level_zero': 'off: it needs the Level Zero headers and loader'}
  subdir_done()
endif
# The two must be of one LLVM release.
clang = find_program('clang-15', required: wanted)
llvm_spirv = find_program('llvm-spirv-15', required: wanted)
if not clang.found() or not llvm_spirv.found()
  backend_summary += {'level_zero': 'off: it needs clang-15 and llvm-spirv-15'}
  subdir_done()
endif

# By the names of gpu::Build. The last serves devices with small groups or little local memory.
spirv_builds = {
  'f64_256': ['-DGROUP=256'],
  'no_f64_256': ['-DGROUP=256', '-DISOBIT_NO_F64'],
  'no_f64_16': ['-DGROUP=16', '-DISOBIT_NO_F64'],
}
spirv_folder = meson.current_build_dir()
spirv_modules = []
foreach build, defines : spirv_builds
  foreach name, module : gpu_modules
    bitcode = custom_target(
      input: module['source'],
      output: f'@name@_@build@.bc',
      depfile: f'@name@_@build@.d',
      command: [
        clang,
        ['-c', '-emit-llvm', '-target', 'spir64-unknown-unknown', '-cl-std=CL1.2'],
        # The driver optimises; LLVM's passes would make what SPIR-V cannot express.
        ['-O2', '-Xclang', '-disable-llvm-passes'],
        defines,
        module['defines'],
        gpu_includes,
        ['-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
      ],
    )
    spirv_modules += custom_target(
      input: bitcode,
      output: '@BASENAME@.spv',
      command: [llvm_spirv, '--spirv-max-version=1.2', '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach
endforeach

backends += {
  'level_zero': {
    'sources': [
      files('api.cpp', 'context.cpp', 'discovery.cpp', 'list.cpp', 'plugin.cpp', 'queue.cpp', 'routine.cpp'),
      custom_target(input: spirv_modules, output: 'modules.cpp', depfile: 'modules.d', command: embed_command),
    ],
    'dependencies': [gpu_plans, level_zero, threads],
  },
}

subdir('tests')
