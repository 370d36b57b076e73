if mpi.found()
  test_programs += executable(
    'ranks',
    'ranks.cpp',
    dependencies: [conformance, isobit_mpi],
    override_options: ['optimization=0'],
    build_by_default: false,
  )
endif
