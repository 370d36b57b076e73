# All that builds isobit, from conda-forge alone. docs/installing.md has the commands.
name: isobit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - meson >=1.3
  - ninja
  - pkg-config
  - python >=3.11
  # The library and the command
  - libboost-devel
  - fmt
  - nlohmann_json
  - xxhash
  - zlib
  - mpfr
  - gmp
  # cpu and cblas. The plugin keeps oneDNN to one thread through OpenMP, so it needs that build.
  - libhwy >=1.4
  - onednn >=3.13 omp_*
  - libopenblas
  # opencl. The last lets conda's loader see the system's drivers.
  - opencl-headers
  - ocl-icd
  - ocl-icd-system
  # webgpu. wgpu-native's C API changes between releases.
  - wgpu-native 27.*
  - webgpu-headers 0.0.0.2024.11.12.bac5208
  # rtl
  - verilator
  # libisobit_mpi
  - openmpi
  # The vision transformer
  - libjpeg-turbo
  - libpng
  # The tests and the benchmarks' peers
  - catch2 >=3
  - eigen
