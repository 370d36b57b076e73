import shutil
from pathlib import Path

from harness import BUILD, ROOT, isobit
from outside import commit_a_copy

WRAP = """
[wrap-git]
url = {url}
revision = HEAD
depth = 1

[provide]
dependency_names = isobit, isobit-plugin
"""
PROJECT = """
project('user', 'c', default_options: ['buildtype=plain'])
executable('host', 'host.c', dependencies: dependency('isobit'))
shared_module('isobit_minimal', 'backend.c', name_prefix: '',
              dependencies: dependency('isobit-plugin'))
"""


def test_a_c_project_takes_isobit_from_a_git_wrap(tmp_path):
    commit_a_copy(tmp_path / "source")
    Path("user/subprojects").mkdir(parents=True)
    Path("user/subprojects/isobit.wrap").write_text(WRAP.format(url=f"file://{tmp_path}/source"))
    Path("user/meson.build").write_text(PROJECT)
    for name in ["host.c", "minimal/backend.c"]:
        shutil.copy(ROOT / "examples" / name, "user")
    quick = ["-Disobit:optimization=0", "-Disobit:unity_size=30"]
    isobit("setup", "--wrap-mode=forcefallback", *quick, "built", "user", program="meson")

    planned = isobit("-C", "built", "-n", program="ninja").stdout
    assert "Linking target subprojects/isobit/plugins/isobit_cpu.so" in planned
    assert not any(f"isobit/{part}" in planned for part in ["tools", "examples", "conformance"])
    # The plugins take minutes to build, so the checkout's stand in.
    isobit("-C", "built", "-j2", "host", "isobit_minimal.so", program="ninja")
    shutil.copy(BUILD / "plugins/isobit_cpu.so", "built/subprojects/isobit/plugins")
    assert isobit(program="built/host").stdout == "sum = 1\n"
    isobit("conform", "--plugin=built/isobit_minimal.so", "--filter=add/f32/*")
