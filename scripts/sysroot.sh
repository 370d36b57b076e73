#!/usr/bin/env bash
# Usage: sysroot.sh FOLDER ARCHITECTURE PACKAGE...
#
# Unpacks Debian's packages for another architecture, with all that they depend on, into a folder.
# apt gets lists and a database of its own, so this needs no root and leaves the system as it was.
# FOLDER/contents/PACKAGE lists each package's files.
set -euo pipefail

folder=$1
architecture=$2
shift 2
wanted="$architecture $*"
if [ -f "$folder/wanted.txt" ] && [ "$(<"$folder/wanted.txt")" = "$wanted" ]; then exit 0; fi
echo "dev: unpacking for $architecture, into $folder: $*" >&2

scratch=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch"/{lists/partial,cache/archives/partial,root/contents}
touch "$scratch/status"
# The system's hooks tend the system's own lists and cache.
cat >"$scratch/apt.conf" <<TEXT
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::Cache "$scratch/cache";
Dir::State "$scratch";
Dir::State::status "$scratch/status";
TEXT
# A source that lacks this architecture is harmless; a package that is missing fails the next step.
apt-get -c "$scratch/apt.conf" -qq update >&2 || true
apt-get -c "$scratch/apt.conf" -qq install --download-only --no-install-recommends "$@" >&2
for package in "$scratch"/cache/archives/*.deb; do
  name=${package##*/}
  case $name in
    # The cross compiler has its own of these, and headers from two versions do not mix.
    libc6-dev_* | linux-libc-dev_* | libgcc-*-dev_* | libstdc++-*-dev_*) ;;
    *) dpkg-deb --vextract "$package" "$scratch/root" >"$scratch/root/contents/${name%%_*}" ;;
  esac
done

# An absolute link would lead to this machine's own libraries.
find "$scratch/root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln -sfnr "$scratch/root$(readlink "$link")" "$link"
done
echo "$wanted" >"$scratch/root/wanted.txt"
rm -rf "$folder"
mv "$scratch/root" "$folder"
