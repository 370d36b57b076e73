from collections import Counter

from harness import broken, isobit, isobit_json


def test_hardware_that_accumulates_in_f16_is_declared_with_its_measured_ulp():
    words = ["conform", *broken("half"), "--filter=[sm][uea][mat]*/f16/*/[!t]*"]
    (device,) = isobit_json(*words)["devices"]
    statuses = Counter((case["mode"], case["status"]) for case in device["cases"])
    assert set(statuses) == {("exact", "passed"), ("fast", "declared"), ("fast", "skipped")}
    assert device["declared"] == statuses["fast", "declared"] > statuses["fast", "skipped"]
    declared = [case for case in device["cases"] if case["status"] == "declared"]
    assert 0 < max(case["declaration"]["measured_ulp"] for case in declared) <= 18
    for case in declared:
        assert case["max_ulp"] < 2 or case["declaration"]["measured_ulp"] > 0


def test_the_verdict_says_that_it_rests_on_a_declaration():
    text = isobit("conform", *broken("half"), "--filter=sum/f16/fast/positive-rows").stdout
    assert "accumulates in f16, flushes subnormals, at most 18 ULP; measured" in text
    assert "0 passed, 0 failed, 1 declared" in text
    assert "PASS: half:0 conforms with declared bounds" in text


def test_a_declaration_that_zeros_would_meet_checks_nothing():
    words = ["conform", *broken("half"), "--filter=sum/f16/fast/subnormal-short-rows"]
    (case,) = isobit_json(*words, status=1)["devices"][0]["cases"]
    assert case["status"] == "skipped"


def test_the_users_limit_binds_beside_a_declaration():
    words = ["conform", *broken("half"), "--filter=sum/f16/fast/bell-rows", "--max-ulp=1"]
    assert "beyond --max-ulp 1" in isobit(*words, status=1).stdout


def test_an_elementwise_op_may_declare_that_it_flushes():
    words = ["conform", *broken("flushing_declared"), "--filter=[am][du][dl]/f32/fast/*"]
    (device,) = isobit_json(*words)["devices"]
    assert device["passed"] == 0
    assert max(case["max_ulp"] for case in device["cases"] if case["status"] == "declared") > 0
