import pytest
from harness import BROKEN, broken, isobit_json

# Each plugin, the case that must catch it, and a part of that case's message.
CAUGHT_BY = [
    ("f32_accumulation", "sum/f32/exact/bell-rows", "expected"),
    ("f64_accumulation", "matmul/f32/exact/ties", "expected"),
    ("compensated_f64", "sum/f64/exact/cancelling-rows", "expected"),
    ("rounded_prefixes", "cumsum/f32/exact/bell-rows", "expected"),
    ("softmax_in_f64", "softmax/f32/exact/bell-short", "expected"),
    ("double_rounding", "cast/f64/exact/to-bf16-ties", "expected"),
    ("truncating_bf16", "cast/f32/exact/to-bf16-bits", "1 ULP"),
    ("ties_away_from_zero", "cast/f32/exact/to-f16-ties", "1 ULP"),
    ("bf16_chain_in_f32", "add/bf16/exact/chain", "as the next one's input"),
    ("bf16_through_f32", "mul/bf16/exact/integer-arithmetic", "status flags"),
    ("flushed_subnormals", "mul/f32/exact/underflow", "0 (0x"),
    ("tf32_inputs", "matmul/f32/fast/bell", "beyond the bound"),
    ("sum_by_thread", "sum/f32/exact/threads-cancelling", "outputs are wrong"),
    ("fast_sum_by_thread", "sum/f32/fast/threads-positive", "bits change with"),
    ("fast_sum_by_chunk", "sum/f32/fast/threads-positive", "bits change with 1 threads"),
    ("fast_sum_by_run", "sum/f32/fast/repeats", "repeated launch"),
    ("inexact_for_three_rows", "matmul/f32/exact/batch", "last 3 of a batch"),
    ("lost_last_term", "sum/f32/fast/bell-short-rows", "beyond the bound"),
    ("ignored_bad_index", "take/f32/exact/out-of-range", "was not refused"),
    ("ignored_strides_in_i32", "div/i32/exact/spread", "outputs are wrong"),
    ("lost_nan", "matmul/f32/exact/relu-specials", "expected nan"),
    ("negative_nan", "mul/f32/exact/edges", "0xffc00000"),
    ("normal_from_libm", "random_normal/f32/exact/long", "1 ULP"),
    ("random_in_memory_order", "random_uniform/f32/exact/long-transposed", "outputs are wrong"),
    ("fft_in_f64", "fft/c64/exact/length-64", "outputs are wrong"),
    ("fft_without_negative_zero", "ifft/c64/exact/zeros-16", "outputs are wrong"),
    ("spmv_in_f64", "spmv/f32/exact/ties-i64", "outputs are wrong"),
    ("pivot_of_earliest_level", "ilu0/f64/exact/pivot-zero-i32", "is at index 8, but"),
    ("lost_payload", "split_lu/f64/exact/specials-i64", "in u_values, "),
    ("wrong_zero", "sum/f32/exact/zeros-short-rows", "is -0 (0x80000000), expected 0"),
    ("saturating_overflow", "add/f16/exact/overflow", "65504"),
    ("half_undeclared", "sum/f16/fast/bell-short-rows", "beyond the bound"),
    ("half_claiming_f32", "sum/f16/fast/bell-short-rows", "declared arithmetic"),
    ("half_claiming_subnormals", "sum/f16/fast/subnormal-short-rows", "declared"),
    ("half_claiming_0_ulp", "matmul/f16/fast/positive", "declared ULP limit of 0"),
    ("half_claiming_nonsense", "sum/f16/fast/bell-rows", "no float type"),
    ("lost_tail", "add/f32/exact/short", "element 36"),
    ("ignored_strides", "add/f32/exact/rank-8-transposed", "expected"),
    ("assumed_alignment", "add/f32/exact/offsets", "shifted"),
    ("write_past_end", "add/f32/exact/short", "outside the output"),
    ("write_before_start", "add/f32/exact/short", "outside the output"),
    ("changed_input", "sum/f32/exact/bell-rows", "input 0 was changed"),
    ("output_cleared_first", "add/f32/exact/in-place", "as the output"),
    ("workspace_overrun", "add/f32/exact/short", "outside the workspace"),
    ("workspace_taken_as_zero", "add/f32/exact/short", "element 0 is nan"),
    ("shared_staging", "add/f32/exact/callers", "application threads at once"),
    ("stale_cache", "matmul/f32/exact/repeats", "new values in the same buffers"),
    ("stale_cache", "matmul/f32/exact/constants", "constant and the others changed"),
    ("write_ignores_offset", "add/f32/exact/abi-transfers", "at offset 1"),
    ("leaked_rounding_mode", "add/f32/exact/rounding-modes", "left the rounding mode"),
    ("leaked_flush_to_zero", "add/f32/exact/flush-to-zero", "flush-to-zero changed"),
    ("crash", "add/f32/exact/short", "Segmentation fault"),
    ("hang", "add/f32/exact/short", "hung"),
    ("hang_always", "add/f32/exact/bell", "hung"),
    ("exit", "add/f32/exact/short", "ended without an answer"),
    ("lost_device", "add/f32/exact/short", "an illegal address"),
    ("crash_at_exit", "add/f32/exact/short", "ending the batch"),
    ("crash_when_loaded", "add/f32/exact/short", "loading the plugin"),
    ("crash_when_listed", "add/f32/exact/short", "Segmentation fault"),
    ("hang_when_listed", "add/f32/exact/short", "hung"),
    ("crash_when_opened", "add/f32/exact/short", "opening or closing the device: crashed"),
    ("false_claim_of_support", "conv2d/f32/exact/deep", "launch calls it unsupported"),
    ("empty_kernel", "conv2d/f32/exact/zeros-1x1", "315 of 315 outputs"),
    ("kept_request", "add/f32/exact/abi-lifetimes", "outputs are wrong"),
    ("ignored_attribute", "add/f32/exact/abi-unknown-attribute", "unknown attribute"),
    ("op_matched_by_prefix", "add/f32/exact/abi-unknown-op", "unknown op"),
    ("refused_newer_struct", "add/f32/exact/abi-newer-structs", "longer structs"),
    ("read_past_older_struct", "add/f32/exact/abi-older-structs", "crashed"),
    ("ignored_option", "add/f32/exact/abi-unknown-option", "unknown option gave status 0"),
    ("ignored_extension_version", "add/f32/exact/abi-absent-extension", "unknown extension"),
    ("wrong_status", "add/f32/exact/abi-out-of-memory", "status 8, not 3"),
    ("failure_without_message", "add/f32/exact/abi-out-of-memory", "without a message"),
    ("hostile_strings", "add/f32/exact/short", "<script>"),
]
CONFORMING = {"sound", "half", "flushing_declared"}


@pytest.mark.parametrize(("plugin", "name", "cause"), CAUGHT_BY, ids=[row[0] for row in CAUGHT_BY])
def test_a_broken_plugin_is_caught_by_the_case_meant_for_it(plugin, name, cause):
    limit = ["--timeout=3"] if "hang" in plugin.split("_") else []
    report = isobit_json("conform", *broken(plugin), "--filter", name, *limit, status=1)
    ((case,),) = (device["cases"] for device in report["devices"])
    assert case["status"] == "failed"
    assert cause in case["message"]


def test_every_broken_plugin_has_a_case():
    built = {file.stem.removeprefix("isobit_") for file in BROKEN.glob("*.so")}
    assert built == {row[0] for row in CAUGHT_BY} | CONFORMING


def test_the_wrapper_without_a_fault_passes_those_cases():
    for prefix in {name.rsplit("/", 1)[0] for _, name, _ in CAUGHT_BY}:
        (device,) = isobit_json("conform", *broken("sound"), f"--filter={prefix}/*")["devices"]
        assert device["passed"] == len(device["cases"])


def test_a_mismatch_says_which_of_several_outputs_is_wrong():
    words = ["conform", *broken("lost_payload"), "--filter=split_lu/f32/exact/specials-*"]
    mismatch = isobit_json(*words, status=1)["devices"][0]["cases"][0]["mismatch"]
    assert (mismatch["output"], mismatch["actual"]) == (5, "nan (0x7fc00000)")
    (moved,) = mismatch["inputs"]
    assert moved.startswith("values[") and moved.endswith(mismatch["expected"])


def test_widening_bf16_shows_in_no_output():
    words = ["conform", *broken("bf16_through_f32"), "--filter=[am][du][dl]/bf16/*"]
    (device,) = isobit_json(*words, status=1)["devices"]
    failed = {case["name"] for case in device["cases"] if case["status"] != "passed"}
    assert failed == {f"{op}/bf16/exact/integer-arithmetic" for op in ["add", "mul"]}
