eigen = dependency('eigen3', required: false, include_type: 'system')
if eigen.found()
  test_programs += shared_module('eigen_reference', 'eigen.cpp', dependencies: eigen, override_options: ['optimization=0'], build_by_default: false)
endif
