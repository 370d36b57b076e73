"""Building from conda-forge takes too long for CI, so these catch its two likely breakages."""

import re

from harness import ROOT

CONDA_NAMES = {
    "catch2": "catch2",
    "libboost-dev": "libboost-devel",
    "libboost-program-options-dev": "libboost-devel",
    "libdnnl-dev": "onednn",
    "libfmt-dev": "fmt",
    "libgmp-dev": "gmp",
    "libhwy-dev": "libhwy",
    "libjpeg-dev": "libjpeg-turbo",
    "libmpfr-dev": "mpfr",
    "libpng-dev": "libpng",
    "libxxhash-dev": "xxhash",
    "nlohmann-json3-dev": "nlohmann_json",
    "zlib1g-dev": "zlib",
}


def test_the_conda_environment_has_each_library_that_debians_cpu_build_links():
    debian = re.search(r"cpu_libraries=\((.*?)\)", (ROOT / "dev").read_text(), re.DOTALL)[1].split()
    assert set(debian) == CONDA_NAMES.keys()
    conda = re.findall(r"^  - ([\w-]+)", (ROOT / "environment.yml").read_text(), re.MULTILINE)
    assert set(CONDA_NAMES.values()) - set(conda) == set()


def reaches(file, header):
    text = file.read_text()
    own_headers = [ROOT / name for name in re.findall(r'#include "(.*)"', text)]
    return header in text or any(one.exists() and reaches(one, header) for one in own_headers)


def test_whatever_joins_with_fmt_includes_the_header_that_newer_releases_keep_it_in():
    folders = ["conformance", "examples", "host", "plugins", "tools"]
    sources = [file for folder in folders for file in (ROOT / folder).rglob("*.[ch]pp")]
    joining = [file for file in sources if "fmt::join" in file.read_text()]
    assert joining
    assert [file for file in joining if not reaches(file, "<fmt/ranges.h>")] == []
