"""The Fourier transforms beside the true transform, FFTW's error and NumPy's conventions."""

import ctypes

import numpy as np
import pytest
from harness import isobit, isobit_json, refusal

OPS = ["fft", "ifft", "rfft", "irfft"]
# Every radix, the first lengths that need a convolution, and those that fill it most.
LENGTHS = [2, 3, 6, 8, 10, 12, 14, 16, 30, 61, 64, 67, 127, 134, 243, 254, 512, 1000, 1001, 1022]
LENGTHS += [1024, 2037, 4093, 15625, 16384, 51187]


def transform(op, x, **attributes):
    np.save("x.npy", x)
    flags = [f"--set={name}={value}" for name, value in attributes.items()]
    isobit("run", op, "x.npy", *flags, "-o", "y.npy")
    return np.load("y.npy")


def noise(op, real, shape):
    parts = np.random.default_rng(shape).standard_normal((2, *shape)).astype(real)
    return parts[0] if op == "rfft" else parts[0] + 1j * parts[1]


def by_fftw(op, x, n):
    """Unscaled, with the plan that FFTW_ESTIMATE picks, which is the same in every run."""
    name = "fftw3f" if x.real.dtype == np.float32 else "fftw3"
    try:
        library = ctypes.CDLL(f"lib{name}.so.3")
    except OSError as error:
        pytest.skip(str(error))
    prefix = name.replace("3", "")
    x = x.copy()
    y = np.empty_like(getattr(np.fft, op)(x, n))
    planner = library[f"{prefix}_plan_many_dft" + {"rfft": "_r2c", "irfft": "_c2r"}.get(op, "")]
    planner.restype = ctypes.c_void_p
    arrays = [word for a in (x, y) for word in (a.ctypes, None, 1, a.shape[1])]
    sign = {"fft": [-1], "ifft": [1]}.get(op, [])
    plan = ctypes.c_void_p(planner(1, ctypes.byref(ctypes.c_int(n)), len(x), *arrays, *sign, 64))
    library[f"{prefix}_execute"](plan)
    library[f"{prefix}_destroy_plan"](plan)
    return y


def errors(op, real, n):
    """Ours and FFTW's: the 2-norm of the error over that of the result, in long double."""
    x = noise(op, real, (1 + 8000 // n, n // 2 + 1 if op == "irfft" else n))
    norm = "forward" if op.startswith("i") else "backward"
    true = getattr(np.fft, op)(x.astype(np.result_type(x, np.longdouble)), n, norm=norm)
    results = [transform(op, x, n=n, norm=norm), by_fftw(op, x, n)]
    return [np.linalg.norm(y - true) / np.linalg.norm(true) for y in results]


@pytest.mark.parametrize("real", ["f4", "f8"])
@pytest.mark.parametrize("op", OPS)
def test_the_error_is_within_twice_that_of_fftw(op, real):
    for n in LENGTHS:
        ours, fftw = errors(op, real, n)
        assert ours <= 2 * fftw < 10 * np.finfo(real).eps, n


@pytest.mark.parametrize("real", ["f4", "f8"])
def test_length_51187_is_as_accurate_as_its_neighbours(real):
    before, middle, after = (errors("fft", real, n)[0] for n in [51186, 51187, 51188])
    assert middle < 1.05 * min(before, after)


@pytest.mark.parametrize("op", OPS)
def test_shapes_dtypes_n_and_norm_are_numpys(op):
    for real, attributes in [
        ("f4", {}),
        ("f8", {"n": 1}),
        ("f8", {"n": 5, "norm": "backward"}),
        ("f8", {"n": 6, "norm": "ortho"}),
        ("f4", {"n": 31, "norm": "ortho"}),
        ("f8", {"n": 40, "norm": "forward"}),
    ]:
        x = noise(op, real, (2, 3, 9))
        expected = getattr(np.fft, op)(x, **attributes)
        got = transform(op, np.asfortranarray(x), **attributes)
        np.testing.assert_allclose(
            got, expected, atol=100 * np.finfo(real).eps, rtol=0, strict=True
        )


def test_the_spectrum_of_reals_is_real_at_its_ends_and_irfft_ignores_the_rest():
    for n in [67, 134]:
        spectrum = transform("rfft", noise("rfft", "f8", (n,)))
        ends = [0] if n % 2 else [0, -1]
        assert not spectrum.imag[ends].view(np.uint64).any()
        back = transform("irfft", spectrum, n=n)
        spectrum.imag[ends] = np.nan
        assert np.array_equal(transform("irfft", spectrum, n=n), back)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("fft real.npy", "x is f64, but must be one of c64, c128; --as c128 casts"),
        ("rfft complex.npy", "x is c128, but must be one of f64, f32"),
        ("fft complex.npy --out-dtype c64", "the output is c64, but must be one of c128"),
        ("fft scalar.npy", "x has no axes"),
        ("fft empty.npy", "at least 1 element unless n is set"),
        ("irfft complex.npy", "at least 2 elements unless n is set"),
        ("fft complex.npy --set n=0", "n is [0], but must be one length of at least 1"),
        ("fft complex.npy --set n=2,3", "n is [2, 3]"),
        ("ifft complex.npy --set n=1073741825", "the limit is 1073741824"),
        ("fft complex.npy --set norm=unit", "norm is 'unit', but must be backward, ortho or"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(call, cause):
    np.save("real.npy", np.zeros(4))
    for name, shape in [("complex", (3, 1)), ("scalar", ()), ("empty", (3, 0))]:
        np.save(f"{name}.npy", np.zeros(shape, complex))
    assert cause in refusal("run", *call.split())


def test_bench_races_fftw():
    (result,) = isobit_json("bench", "--filter=fft/c128/16384", "--threads=1")["results"]
    if "cannot open" in result.get("peer_skipped", ""):
        pytest.skip(result["peer_skipped"])
    assert result["peer"] == "FFTW"
