# shellcheck shell=bash
# What ./dev installs with. Each function does nothing, and reaches no registry, the second time.
: "${root:?}" "${build:?}" "${venv:?}"

say() { echo "dev: $*" >&2; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

install_packages() {
  if ! has_apt; then
    if [ ! -e "$build/build.ninja" ]; then
      say "there is no apt here. Install your system's equivalents of: $*"
      say "Meson names any that are still missing."
    fi
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing with apt: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
      say "that needs root, and there is no sudo; install them as root and try again"
      exit 2
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
  # Meson must look again for what it did not find before.
  touch "$build/reconfigure"
}

# Installs the list $1, unless the copy left by the last install is the same. pip gets the rest.
install_python_packages() {
  local list=$root/$1 copy=$venv/${1//\//-}
  shift
  if cmp -s "$list" "$copy"; then return; fi
  say "installing with pip, into build/venv: $(grep -o '^[^#;]*' "$list" | xargs)"
  [ -x "$venv/bin/pip" ] || python3 -m venv "$venv" >&2
  "$venv/bin/pip" install -q -r "$list" "$@" >&2
  cp "$list" "$copy"
}

download_wheels() {
  local list=$root/scripts/requirements-wheel.txt copy=$build/wheels/requirements.txt
  if cmp -s "$list" "$copy"; then return; fi
  say "downloading with pip, into build/wheels: $(grep -o '^[^#;]*' "$list" | xargs)"
  "$venv/bin/pip" download -q -r "$list" -d "$build/wheels" >&2
  cp "$list" "$copy"
}

# Debian's main archive has no CUDA toolkit, and NVIDIA's own packages take over a gigabyte. So it is
# installed only where it will be used: beside an NVIDIA driver, and in CI.
install_cuda() {
  if command -v nvcc >/dev/null || [ -x /usr/local/cuda/bin/nvcc ]; then return; fi
  [ -e /dev/nvidiactl ] || [ "${CI:-}" = true ] || return 0
  install_python_packages scripts/requirements-cuda.txt
  local packages=("$venv"/lib/python3*/site-packages/nvidia)
  ln -sf "${packages[0]}"/cudnn/include/*.h "${packages[0]}/cu13/include"
  ln -sf "${packages[0]}"/cudnn/lib/*.so.* "${packages[0]}/cu13/lib"
  ln -sf libcublas.so.13 "${packages[0]}/cu13/lib/libcublas.so"
  ln -sfn lib "${packages[0]}/cu13/lib64"
  ln -sfn "${packages[0]}/cu13" "$build/cuda"
}

# PyTorch and the models' libraries, in a Python of their own. conda-forge has a PyTorch for CPUs
# alone; PyPI's brings gigabytes of CUDA.
install_pytorch() {
  local venv=$build/pytorch
  if [ ! -e "$venv/has-pytorch" ]; then
    say "installing PyTorch into build/pytorch"
    if command -v micromamba >/dev/null; then
      micromamba create -qy -p "$venv" -c conda-forge python=3.12 pytorch-cpu=2.13 torchvision pip >&2
    else
      python3 -m venv "$venv" >&2
      "$venv/bin/pip" install -q 'torch==2.13.*' torchvision >&2
    fi
    touch "$venv/has-pytorch"
  fi
  install_python_packages scripts/requirements-models.txt --no-compile
}
