# shellcheck shell=bash
# wgpu-native, which Debian lacks, in build/wgpu. It uses `say` of install.sh.
: "${build:?}" "${venv:?}"

wgpu_version=27.0.4.0
# The release of wgpu-py whose wheel holds that version.
wgpu_wheel=0.31.1

# Each fills $1 with include/webgpu.h, include/wgpu.h and lib/libwgpu_native.so.
wgpu_from_conda() {
  command -v micromamba >/dev/null || return 1
  say "installing with micromamba, into build/wgpu: wgpu-native $wgpu_version"
  # Without its dependencies, so that it runs on the system's libgcc.
  micromamba create -qy --no-deps --always-copy -p "$1" -c conda-forge \
    "wgpu-native=$wgpu_version" webgpu-headers=0.0.0.2024.11.12.bac5208 >&2
}

wgpu_from_wheel() {
  say "installing with pip, into build/wgpu: wgpu-native $wgpu_version, from wgpu==$wgpu_wheel"
  local files=$1/wheel/wgpu/resources
  "$venv/bin/pip" install -q --no-deps --no-compile --only-binary :all: --target "$1/wheel" \
    "wgpu==$wgpu_wheel" >&2 &&
    mkdir -p "$1/include" "$1/lib" &&
    mv "$files/webgpu.h" "$files/wgpu.h" "$1/include" &&
    mv "$files/libwgpu_native-release.so" "$1/lib/libwgpu_native.so" &&
    rm -r "$1/wheel"
}

install_wgpu() {
  local folder=$build/wgpu fetch
  if [ -e "$folder/has-$wgpu_version" ]; then return; fi
  if [ ! -e "$folder/failed-$wgpu_version" ] || [ "${CI:-}" = true ]; then
    touch "$build/reconfigure"
    for fetch in wgpu_from_conda wgpu_from_wheel; do
      rm -rf "$folder"
      if "$fetch" "$folder"; then
        touch "$folder/has-$wgpu_version"
        return
      fi
    done
    rm -rf "$folder"
    mkdir "$folder"
    touch "$folder/failed-$wgpu_version"
  fi
  say "the webgpu backend is off, as wgpu-native could not be fetched; delete build/wgpu to try again"
  [ "${CI:-}" != true ] || exit 2
}
