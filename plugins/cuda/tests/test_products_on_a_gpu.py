"""Products with more tiles, layouts and magnitudes than `conform` has, beside the CPU's."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from built_package import isobit

OPTIONS = [
    {},
    {"route": "tiles"},
    {"route": "tiles", "grid_limit": 50, "workspace_limit": 1 << 20},
    {"route": "residues"},
    {"route": "residues", "byte_sums": "false"},
    {"route": "residues", "grid_limit": 500, "workspace_limit": 1 << 24},
]
random = np.random.default_rng(0)


@pytest.fixture
def check():
    if not Path("/dev/nvidiactl").exists():
        pytest.skip("there is no NVIDIA GPU")
    devices = [isobit.open("cuda", **options) for options in OPTIONS]

    def check(op, *inputs, view=lambda *tensors: tensors, **keywords):
        def digest(device):
            tensors = view(*(isobit.asarray(each, device) for each in inputs))
            return isobit.digest(getattr(isobit, op)(*tensors, **keywords))

        expected = digest("cpu")
        for options, device in zip(OPTIONS, devices, strict=True):
            assert digest(device) == expected, (options, [each.shape for each in inputs], keywords)

    return check


def normal(*shape, dtype="f4"):
    return random.standard_normal(shape).astype(dtype)


def test_every_layout(check):
    sizes = [(1348, 200, 1412), (1301, 197, 1403), (260, 1031, 2500), (20, 40000, 70)]
    for (rows, terms, columns), turns_a, turns_b in itertools.product(sizes, *[[False, True]] * 2):
        a = normal(terms, rows) if turns_a else normal(rows, terms)
        b = normal(columns, terms) if turns_b else normal(terms, columns)
        check("matmul", a, b, transpose_a=turns_a, transpose_b=turns_b)
    check(
        "matmul",
        normal(700, 404),
        normal(400, 808),
        view=lambda a, b: (a.narrow(1, 1, 400), b.narrow(1, 3, 800)),
    )


def test_batches_biases_and_dtypes(check):
    for a, b in [((3,), (3,)), ((), (3,)), ((3,), ()), ((2, 1), (1, 2))]:
        check("matmul", normal(*a, 300, 150), normal(*b, 150, 520), normal(520), relu=True)
    for bias in [normal(600, 1), normal(600, 1000), normal(1000)]:
        for out_dtype in ["f32", "f16", "bf16"]:
            check("matmul", normal(600, 300), normal(300, 1000), bias, out_dtype=out_dtype)
    for dtype, terms in [("f2", 900), ("f8", 900), ("f4", 9000), ("f4", 140000), ("f8", 140000)]:
        side = 1100 if terms < 1000 else 72
        check("matmul", normal(side, terms, dtype=dtype), normal(terms, side + 4, dtype=dtype))


def test_any_magnitudes(check):
    a, b = normal(1300, 300), normal(300, 1340)
    for of_a, of_b in [(-70, 0), (-130, 100), (70, -70), (100, 25), (-74, -74), (-20, 120)]:
        check("matmul", np.ldexp(a, of_a), np.ldexp(b, of_b))
    wide = [np.ldexp(x, random.integers(-140, 120, x.shape)) for x in (a[:200], b[:, :200])]
    check("matmul", *wide)
    special, bias = a.copy(), normal(1340)
    special[[5, 70, 700], [299, 100, 3]] = np.inf, np.nan, -np.inf
    special[900] = 0
    bias[[8, 100, 200]] = np.inf, np.nan, -0.0
    check("matmul", special, b, bias)


def test_ties_and_zeros(check):
    a, b = normal(1300, 300), normal(300, 1340)
    whole_a, whole_b = np.round(a * 700), np.round(b * 700)
    for out_dtype in ["f32", "bf16"]:
        check("matmul", whole_a, whole_b, out_dtype=out_dtype)
        check("matmul", np.hstack([whole_a[:, :200], a[:, 200:]]), whole_b, out_dtype=out_dtype)
    check("matmul", np.triu(a), np.tril(b))
    for rows, terms, columns in [(1300, 150, 1340), (70, 20000, 66)]:
        half_a, half_b = normal(rows, terms), normal(terms, columns)
        # So many rows cancel, in so many columns.
        for down, across in [(1, 1), (1, 3), (2, 20), (rows, columns)]:
            more_a, more_b = normal(rows, terms), normal(terms, columns)
            more_a[:down], more_b[:, :across] = -half_a[:down], half_b[:, :across]
            check("matmul", np.hstack([half_a, more_a]), np.vstack([half_b, more_b]))
        more_a[[1, 5], 7] = np.nan, np.inf
        check("matmul", np.hstack([half_a, more_a]), np.vstack([half_b, more_b]))


def test_convolutions(check):
    for channels, filters, taps, keywords in [
        (40, 70, (3, 3), {"padding": 1}),
        (3, 64, (7, 7), {"padding": 3, "stride": 2}),
        (6, 20, (15, 2), {"padding": (9, 0, 2, 3), "dilation": (2, 3)}),
        (4, 20, (16, 1), {"padding": 8}),
        (32, 48, (1, 1), {"groups": 2}),
        (16, 16, (3, 3), {"groups": 16, "padding": 1}),
    ]:
        weights = normal(filters, channels // keywords.get("groups", 1), *taps)
        images = np.maximum(normal(12, channels, 53, 50), 0)
        check("conv2d", images, weights, normal(filters), **keywords)
    check("conv2d", normal(1, 2000, 7, 7), normal(24, 2000, 3, 3), padding=1)
