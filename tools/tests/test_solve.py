import os
import pty
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit, isobit_json, need_plugin, public_data, refusal
from solver_model import Model, exact_sum

METHODS = ["cg", "bicgstab", "gmres"]
PRECONDITIONERS = ["none", "jacobi", "ic0", "ilu0"]
NUMPY = {"f64": np.float64, "f32": np.float32}


def grid(side, wind=0.0, scale=1.0):
    """Diffusion with uneven coefficients; symmetric positive definite without wind."""
    rows = [{i: 0.1 + i % 7 / 20} for i in range(side * side)]
    for i, row in enumerate(rows):
        for j in [i - 1] * (i % side > 0) + [i - side] * (i >= side):
            weight = 1 + (7 * i + 3 * j) % 11 / 3
            row[j], rows[j][i] = -weight - wind, -weight
            row[i] += weight + wind
            rows[j][j] += weight
    return [{j: a * scale for j, a in row.items()} for row in rows]


def sparse(dense):
    return [{j: a for j, a in enumerate(row) if a != 0} for row in dense]


def write(rows, b=None, columns=None):
    lines = [f"{i + 1} {j + 1} {a!r}\n" for i, row in enumerate(rows) for j, a in row.items()]
    size = f"{len(rows)} {columns or len(rows)} {len(lines)}\n"
    Path("A.mtx").write_text(
        f"%%MatrixMarket matrix coordinate real general\n{size}{''.join(lines)}"
    )
    if b is None:
        return ["A.mtx"]
    np.save("b.npy", np.array(b, np.float64))
    return ["A.mtx", "b.npy"]


def real_matrix(name):
    return public_data(f"matrices/{name}.mtx")


def uneven(count, scale=1.0):
    return [scale * ((5 * i) % 13 - 4.5) / 7 for i in range(count)]


def check_run(rows, b, method, preconditioner="none", dtype="f64", shift=0, **limits):
    """Holds the command to the model, and what it claims to exact arithmetic."""
    model = Model(rows, dtype, preconditioner, shift)
    run = model.solve(method, b, **limits)
    flags = {"method": method, "precondition": preconditioner, "as": dtype, "shift": shift}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in (flags | limits).items()]
    converged = run.outcome == "converged"
    report = isobit_json("solve", *write(rows, b), *words, "-o", "x.npy", status=int(not converged))
    assert (report["converged"], report["outcome"]) == (converged, run.outcome)
    assert (report["iterations"], report["residual"]) == (run.iterations, run.residual)
    assert np.load("x.npy").tobytes() == np.array(run.x, NUMPY[dtype]).tobytes()

    b = model.multiply([1] * len(rows)) if b is None else list(map(model.round, b))
    products = [exact_sum((a, run.x[j]) for j, a in row.items()) for row in model.rows]
    squares = sum((Fraction(wanted) - got) ** 2 for wanted, got in zip(b, products, strict=True))
    ratio = squares / exact_sum(zip(b, b, strict=True))
    assert not converged or ratio <= Fraction(limits.get("tolerance", model.tolerance)) ** 2
    return run


@pytest.mark.parametrize("dtype", NUMPY)
@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_follows_its_recipe(method, preconditioner, dtype):
    rows = grid(5, wind=0 if method == "cg" else 0.7)
    run = check_run(rows, uneven(25), method, preconditioner, dtype)
    assert run.outcome == "converged"
    assert run.iterations > 3


def test_gmres_restarts_after_30_iterations_or_as_many_as_are_asked():
    chain = [
        {j: 2.1 if i == j else -1 for j in (i - 1, i, i + 1) if 0 <= j < 36} for i in range(36)
    ]
    assert check_run(chain, uneven(36), "gmres", max_iterations=33).endings == ["regular"] * 2
    run = check_run(grid(4, wind=0.7), None, "gmres", "ilu0", restart=3)
    assert (run.outcome, len(run.endings) > 2) == ("converged", True)


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS[1:])
def test_a_shift_stands_in_for_an_absent_diagonal(preconditioner):
    rows = sparse([[4, 1, 0], [1, 0, 1], [0, 1, 3]])
    message = refusal("solve", *write(rows), "--precondition", preconditioner, "-o", "x.npy")
    assert "index 1" in message
    assert "--shift" in message
    assert not Path("x.npy").exists()
    assert check_run(rows, [1, 2, 3], "gmres", preconditioner, shift=0.7).outcome == "converged"


@pytest.mark.parametrize(
    ("dtype", "of_a", "of_b"),
    [("f32", 1e30, 1e33), ("f32", 1e-30, 1e-33), ("f64", 1e290, 1e305), ("f64", 1e-290, 1e-300)],
)
@pytest.mark.parametrize(
    ("method", "preconditioner"), [*((method, "none") for method in METHODS), ("cg", "ic0")]
)
def test_systems_whose_squares_are_out_of_range_converge(method, preconditioner, dtype, of_a, of_b):
    run = check_run(grid(3, scale=of_a), uneven(9, of_b), method, preconditioner, dtype)
    assert (run.outcome, len(run.endings)) == ("converged", 1)


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_recurrence_that_drifts_is_restarted_from_the_true_residual(method):
    run = check_run(grid(5), None, method, dtype="f32", tolerance=3e-6)
    assert (run.outcome, len(run.endings) > 1) == ("converged", True)


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_out_of_reach_stagnates(method):
    run = check_run(grid(3), uneven(9), method, "ilu0", "f32", tolerance=1e-12)
    assert run.outcome == "stagnated"
    assert 0 < run.residual < 1e-5


@pytest.mark.parametrize(("b", "tolerance"), [(1, 1e-20), (5e-323, 1e-8)])
def test_a_residual_that_only_rounds_to_zero_has_not_converged(b, tolerance):
    run = check_run([{0: 0.7}], [b], "cg", tolerance=tolerance)
    assert (run.outcome, run.residual) == ("stagnated", 0)


@pytest.mark.parametrize(
    ("method", "preconditioner", "dense", "b", "outcome", "iterations"),
    [
        ("cg", "none", [[1, 0], [0, -2]], [1, 1], "indefinite", 0),
        ("cg", "none", [[4, 0], [0, -1]], [1, 1], "indefinite", 1),
        ("cg", "jacobi", [[-1, -3], [-3, -1]], [1, -1], "indefinite", 0),
        ("cg", "none", [[0, 1], [1, 0]], [1, 0], "breakdown", 0),
        ("bicgstab", "none", [[0, 1], [-1, 0]], [1, 2], "breakdown", 0),
        ("bicgstab", "none", [[1, 1], [1, 0]], [1, 0], "breakdown", 1),
        ("bicgstab", "none", [[2, 0, 1], [1, 3, 0], [0, 1, 4]], [1, 0, 0], "converged", 4),
        ("bicgstab", "none", [[2, 0], [0, 2]], [1, 3], "converged", 1),
        ("gmres", "none", [[0, 1, 0], [1, 0, 0], [0, 0, 5]], [1, 0, 0], "converged", 2),
        ("gmres", "none", [[1, 0], [0, 0]], [0, 1], "breakdown", 0),
        ("gmres", "none", [[1, 0], [0, 0]], [1, 1], "breakdown", 1),
    ],
    ids=[
        "negative-curvature",
        "later-negative-curvature",
        "negative-preconditioner",
        "no-curvature",
        "skew",
        "omega-zero",
        "rho-zero-restarts",
        "done-halfway",
        "lucky",
        "null-vector",
        "singular",
    ],
)
def test_a_breakdown_is_mended_or_named(method, preconditioner, dense, b, outcome, iterations):
    run = check_run(sparse(dense), b, method, preconditioner)
    assert (run.outcome, run.iterations) == (outcome, iterations)


def test_bicgstab_starts_afresh_when_rho_is_only_rounding():
    rows = [
        {i: 2} | {j: -1 + 3 * (j - i) for j in (i - 1, i + 1) if 0 <= j < 30} for i in range(30)
    ]
    run = check_run(rows, None, "bicgstab", dtype="f32")
    assert (run.outcome, "astray" in run.endings) == ("converged", True)


def test_gmres_that_gains_nothing_in_a_cycle_stagnates():
    rotation = [{(i + 1) % 6: 1} for i in range(6)]
    run = check_run(rotation, [1, 0, 0, 0, 0, 0], "gmres", restart=2)
    assert (run.outcome, run.iterations, run.residual) == ("stagnated", 10, 1)


@pytest.mark.parametrize("limit", [0, 3])
@pytest.mark.parametrize("method", METHODS)
def test_the_limit_ends_a_run_and_x_is_still_written(method, limit):
    run = check_run(grid(4), uneven(16), method, max_iterations=limit)
    assert (run.outcome, run.iterations) == ("limit", limit)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rows", "b", "outcome", "residual"),
    [
        ([], None, "converged", 0),
        (grid(2), [0, -0.0, 0, 0], "converged", 0),
        ([{}, {}], [1, 2], "breakdown", 1),
        ([{0: 1e-200}], [1e200], "overflow", 1),
    ],
    ids=["no-rows", "zero-b", "no-entries", "x-out-of-range"],
)
def test_systems_at_the_edge_give_zero(method, rows, b, outcome, residual):
    words = ["solve", *write(rows, b), "--method", method, "-o", "x.npy"]
    report = isobit_json(*words, status=residual)
    assert (report["outcome"], report["residual"]) == (outcome, residual)
    assert np.load("x.npy").tobytes() == bytes(8 * len(rows))


def grid_file(wind):
    return write(grid(12, wind))[0]


# The model gave these iterations and these vectors.
PINNED = {
    "494_bus": (lambda: real_matrix("494_bus"), "cg", "ic0", 84, "bcb33b9a0932ee18"),
    "cage5": (lambda: real_matrix("cage5"), "bicgstab", "ilu0", 4, "f9a6edbb5210f1c3"),
    "grid": (lambda: grid_file(0), "cg", "ic0", 19, "34748edb27af5934"),
    "windy-grid": (lambda: grid_file(0.7), "bicgstab", "ilu0", 12, "26804cf9088298cc"),
    "windy-grid-gmres": (lambda: grid_file(0.7), "gmres", "jacobi", 75, "e795e1e537adada9"),
}


def variants(device, monkeypatch):
    need_plugin(device)
    if device == "cpu":
        sets = [f"--option=isa={isa}" for isa in ["scalar", "neon", "sse4", "avx2", "avx512"]]
        probe = [BUILD / "tools/isobit", "ops", "--device=cpu"]
        usable = [
            isa
            for isa in sets
            if subprocess.run([*probe, isa], capture_output=True, check=False).returncode == 0
        ]
        assert usable
        return ["--threads=1", "--threads=2", "--threads=7", *usable]
    if device == "level_zero":
        driver = BUILD / "plugins/level_zero/tests/libze_test_driver.so"
        if not driver.exists():
            pytest.skip("the test driver needs OpenCL")
        monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", str(driver))
    else:
        # As the plugin's own tests do, whose builds PoCL then shares.
        monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
    return [f"--device={device}"]


@pytest.mark.parametrize("device", ["cpu", "opencl", "level_zero"])
@pytest.mark.parametrize("case", PINNED)
def test_every_device_stops_at_one_iteration_with_one_digest(case, device, monkeypatch):
    matrix, method, preconditioner, iterations, digest = PINNED[case]
    words = ["solve", matrix(), "--method", method, "--precondition", preconditioner]
    for variant in variants(device, monkeypatch):
        report = isobit_json(*words, variant)
        assert (report["iterations"], report["digest"]) == (iterations, digest), variant


@pytest.mark.parametrize(
    ("name", "preconditioner", "row", "cause", "flags"),
    [
        ("LFAT5", "ic0", 13, "negative", "--shift=1"),
        ("west0067", "ilu0", 0, "no diagonal", "--shift=1 --method=gmres --restart=67"),
        ("west0067", "jacobi", 0, "no diagonal", "--shift=1 --method=gmres --restart=67"),
    ],
)
def test_a_failed_pivot_names_its_row_and_a_shift_mends_it(name, preconditioner, row, cause, flags):
    words = ["solve", real_matrix(name), "--precondition", preconditioner]
    message = refusal(*words)
    assert all(part in message for part in [f"index {row}", cause, "--shift"]), message
    assert isobit_json(*words, *flags.split())["residual"] < 1e-8


def test_b_may_be_a_column_in_any_format_and_x_has_its_shape():
    files = write(sparse([[2, 0], [1, 4]]), [2, 9])
    expected = isobit_json("solve", *files)["digest"]
    np.save("column.npy", [[2.0], [9.0]])
    np.save("whole.npy", [2, 9])
    Path("b.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n2\n9\n")
    isobit("run", "copy", "b.npy", "-o", "b.safetensors")
    for b in ["b.safetensors", "whole.npy", "b.mtx", "column.npy"]:
        assert isobit_json("solve", "A.mtx", b, "--as=f64", "-o", "x.npy")["digest"] == expected
    np.testing.assert_allclose(np.load("x.npy"), [[1], [2]])
    isobit("solve", *files, "-o", "x.mtx")
    assert isobit_json("run", "copy", "x.mtx")["digest"] == expected


def test_the_default_method_is_cg_with_ic0_and_otherwise_bicgstab():
    files = write(grid(3))
    assert isobit_json("solve", *files)["method"] == "bicgstab"
    assert isobit_json("solve", *files, "--precondition=ic0")["method"] == "cg"


def test_the_residual_is_shown_as_it_goes_but_not_to_a_program():
    files = write(grid(4))
    result = isobit("solve", *files, "--max-iterations=2", status=1)
    assert result.stdout.startswith("not converged\n")
    assert "iteration 2: residual " in result.stderr
    assert "--max-iterations" in result.stderr
    assert isobit("solve", *files, "--json").stderr == ""
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "wb") as terminal:
        words = [BUILD / "tools/isobit", "solve", *files, "--json"]
        subprocess.run(words, stdout=subprocess.PIPE, stderr=terminal, check=True)
        assert b"[1/10000] residual " in screen.read(4096)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--method=gmers", "did you mean 'gmres'"),
        ("--precondition=ilu", "did you mean 'ilu0'"),
        ("--tolerance=0", "above 0"),
        ("--tolerance=nan", "finite number"),
        ("--tolerance=1,5", "finite number"),
        ("--max-iterations=-1", "whole number"),
        ("--restart=5", "restart is for gmres"),
        ("--method=gmres --restart=0", "from 1 to 10000"),
        ("--shift=1", "there is none"),
        ("--precondition=jacobi --threshold=-1", "not negative"),
        ("--precondition=jacobi --threshold=2", "(index 1, counting from 0) is -2"),
        ("--precondition=jacobi --shift=2", "(index 1, counting from 0) is zero"),
        ("--precondition=jacobi --shift=1e39 --as=f32", "finite in f32"),
        ("--as=f16", "f64 or f32"),
        ("short.npy", "b is 1, but the matrix has 2 rows"),
        ("wide.npy", "b is 2x2"),
        ("single.npy", "--as f32 casts both"),
        ("complex.npy", "is complex"),
        ("infinite.npy", "b holds -inf at index 1"),
        ("short.npy wide.npy", "at most one"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(words, cause):
    files = write(sparse([[3, 1], [0, -2]]))
    np.save("short.npy", [1.0])
    np.save("wide.npy", np.eye(2))
    np.save("single.npy", np.ones(2, np.float32))
    np.save("complex.npy", [1j, 1])
    np.save("infinite.npy", [1, -np.inf])
    assert cause in refusal("solve", *files, *words.split(), "--json", "-o", "x.npy")
    assert not Path("x.npy").exists()


def test_a_matrix_that_is_not_square_or_not_finite_is_refused():
    assert "2x3, but must be square" in refusal("solve", *write([{0: 1}, {2: 1}], columns=3))
    files = write([{}, {}, {0: 1, 1: np.inf}])
    for dtype in NUMPY:
        assert "holds inf in row 2, column 1" in refusal("solve", *files, f"--as={dtype}")


def test_a_cast_that_overflows_is_named():
    message = refusal("solve", *write([{}, {}, {0: 1, 1: 1e300}]), "--as=f32")
    assert "cast to f32 overflows, since A.mtx holds 1e+300 in row 2, column 1" in message
    write([{0: 1}, {1: 1}], [1, -1e39])
    Path("b.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n1\n-1e39\n")
    for b in ["b.npy", "b.mtx"]:
        message = refusal("solve", "A.mtx", b, "--as=f32")
        assert f"cast to f32 overflows, since {b} holds -1e+39 at index 1" in message


@pytest.mark.parametrize(("dtype", "large"), [("f64", 1e308), ("f32", 3e38)])
def test_a_default_b_that_overflows_asks_for_another(dtype, large):
    message = refusal("solve", *write([{0: 1}, {0: large, 1: large}]), f"--as={dtype}")
    assert f"A times ones, the default b, overflows {dtype} in row 1" in message
    assert "RHS" in message


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        ("cg", "try --method bicgstab or --method gmres"),
        ("gmres", "try another --precondition, or a larger --restart"),
    ],
)
def test_more_iterations_are_not_advised_for_a_run_that_gained_nothing(method, advice):
    files = write(sparse([[1, 3], [-3, 1]] if method == "cg" else [[0, 1], [1, 0]]), [1, 0])
    result = isobit("solve", *files, f"--method={method}", "--max-iterations=1", status=1)
    assert advice in result.stderr
    assert "--max-iterations" not in result.stderr


def test_preconditioner_is_another_name_for_the_flag():
    words = ["solve", *write(grid(3)), "--preconditioner=ic0"]
    assert isobit_json(*words)["precondition"] == "ic0"
    assert "--precondition is given twice" in refusal(*words, "--precondition=ilu0")
