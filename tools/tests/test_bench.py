import pytest
from harness import isobit_json, refusal


def bench(*filters):
    flags = [f"--filter={name}" for name in filters]
    return isobit_json("bench", "--mode=exact", "--threads=1", *flags)["results"]


def test_filters_run_in_order_and_each_benchmark_once():
    structured, plain = bench("sum/f32/10000000-zeros", "sum/f32/1000000", "sum/f32/*-zeros")
    assert structured["name"] == "sum/f32/10000000-zeros"
    assert structured["peer"] == "isobit on bell-shaped input"
    assert (plain["name"], plain["peer"]) == ("sum/f32/1000000", "plain SIMD sum")


@pytest.mark.parametrize("unmatched", ["matmul/f32/1023", "matmul/f32/819?"])
def test_a_filter_that_selects_nothing_is_refused_before_any_work(unmatched):
    assert unmatched in refusal("bench", "--filter=*", "--filter", unmatched)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("matmul/f32/12x197x64x197", "oneDNN"),
        ("matmul/f32/197x768x3072-constant", "oneDNN"),
        ("matmul/f32/4096-vector-matrix", "OpenBLAS SGEMV"),
    ],
)
def test_a_product_races_its_peer(name, peer):
    (result,) = bench(name)
    if "libopenblas" in result.get("peer_skipped", ""):
        pytest.skip(result["peer_skipped"])
    assert result["peer"].startswith(peer)


def test_the_sparse_peers_agree_with_isobit_and_race():
    results = bench("spmv/f64/ties", "trsv/f64/poisson-100", "i*0/f64/poisson-100")
    assert [result["peer"] or result["peer_skipped"] for result in results] == [
        "Eigen",
        "Eigen",
        "plain loop",
        "plain loop",
    ]
