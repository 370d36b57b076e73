from harness import assert_agrees_with, need_plugin


def test_the_shared_gpu_kernels_have_the_same_digest(cpu):
    need_plugin("opencl")
    assert assert_agrees_with(cpu, "--device=opencl")["digest"] == cpu["devices"][0]["digest"]


def test_small_panels_and_split_launches_change_no_bit(cpu):
    need_plugin("opencl")
    limits = ["--option=workspace_limit=65536", "--option=grid_limit=3"]
    assert_agrees_with(cpu, "--device=opencl", *limits, "--filter=*/f32/exact/*")
