"""Device tensors, DLPack, threads, forks and exit."""

import gc
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from built_package import isobit, run_python
from harness import TOYS
from running import assert_same

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture
def toy():
    """A device that shares no memory."""
    return isobit.open(isobit.load_plugin(TOYS / "isobit_toy.so"))


class Producer:
    """Another library's array."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_tensors_stay_on_their_device(toy):
    x = isobit.asarray(X, toy)
    doubled = isobit.add(x, x)
    assert (doubled.device, doubled.dtype, doubled.shape) == (toy, "f32", X.shape)
    assert_same(np.asarray(isobit.add(doubled, 1)), 2 * X + 1)
    assert_same(isobit.add(X, x, device="toy:0"), 2 * X)
    assert_same(pickle.loads(pickle.dumps(doubled)).to("cpu").numpy(), 2 * X)
    assert isobit.digest(doubled) == isobit.digest(2 * X)


def test_work_moves_to_no_other_device_unasked(toy):
    x = isobit.asarray(X, toy)
    with pytest.raises(isobit.InvalidArgumentError, match=r"cpu:0.* and .*toy:0"):
        isobit.add(X, x)
    with pytest.raises(isobit.UnsupportedError):
        isobit.exp(x)
    with pytest.raises(TypeError):
        X + x
    with pytest.raises(BufferError, match="toy"):
        x.__dlpack__()


def test_a_device_is_one_object_for_each_set_of_options():
    scalar = isobit.open("cpu", isa="scalar")
    assert isobit.open("cpu") is isobit.open("cpu:0") is not scalar
    assert_same(isobit.exp(X, device=scalar), isobit.exp(X))
    scalar.trim()
    assert_same(isobit.exp(X, device=scalar), isobit.exp(X))
    assert ("cpu:0", "cpu") in [(info.id, info.type) for info in isobit.devices()]
    with pytest.raises(isobit.InvalidArgumentError, match="avx9"):
        isobit.open("cpu", isa="avx9")


def test_views_follow_numpy_and_share_memory():
    x = isobit.asarray(X)
    view = x.transpose((2, 0, 1)).narrow(0, 1, 2).reshape((2, 1, 6)).broadcast_to((2, 5, 6))
    expected = np.broadcast_to(X.transpose(2, 0, 1)[1:3].reshape(2, 1, 6), (2, 5, 6))
    assert_same(view.numpy(), expected)
    assert np.shares_memory(view.numpy(), X)
    assert float(isobit.sum(x)) == 276


def test_an_op_without_inputs_can_fill_a_tensor():
    out = isobit.empty(5)
    assert isobit.random_normal(shape=5, seed=1, out=out) is out
    assert_same(out.numpy(), isobit.random_normal(shape=5, seed=1, out_dtype="f32"))


@pytest.mark.parametrize("producer", [Producer, OldProducer])
def test_dlpack_shares_memory_both_ways_and_frees_it_last(producer):
    source = X.copy()
    alive = weakref.ref(source)
    result = isobit.neg(producer(source))
    assert isinstance(result, isobit.Tensor)
    assert_same(result.numpy(), -X)
    tensor = isobit.from_dlpack(producer(source))
    back = np.from_dlpack(producer(tensor))
    assert np.shares_memory(back, source)
    tensor.__dlpack__()
    del source, tensor
    gc.collect()
    assert alive() is not None
    del back
    assert alive() is None


def test_memory_that_is_read_only_stays_so():
    tensor = isobit.asarray(np.frombuffer(X.tobytes(), X.dtype))
    assert not tensor.numpy().flags.writeable
    with pytest.raises(isobit.InvalidArgumentError, match="reading only"):
        isobit.neg(tensor, out=tensor)
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()
    assert np.from_dlpack(tensor, copy=True).flags.writeable


def test_calls_hold_no_reference_afterwards():
    x = X.copy()
    before = sys.getrefcount(x)
    for _ in range(10):
        isobit.add(x, [1.0], out=x)
        isobit.add(x, 1, out=x)
    assert sys.getrefcount(x) == before


def test_another_thread_runs_python_during_a_call():
    x = np.ones((300, 300))
    isobit.matmul(x, x, threads=1)
    go, seen = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and seen.set())
    interval = sys.getswitchinterval()
    # Python will not take the GIL from this thread, so only the call can give it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(isobit.matmul(x, x, threads=1).size and seen.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_the_device_and_its_kernels():
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda size: isobit.sum(np.ones(size % 400)).item(), range(2000))
        assert list(sums) == [size % 400 for size in range(2000)]


def test_a_forked_child_computes_and_the_interpreter_exits_under_busy_threads():
    result = run_python("""
import os, sys, threading, warnings, numpy, isobit
warnings.simplefilter("ignore", DeprecationWarning)
x = numpy.ones(300_000)
kept = isobit.asarray(x), isobit.neg(isobit.asarray(x)).__dlpack__()
busy = threading.Barrier(3)
def work():
    busy.wait()
    while True:
        isobit.add(x[:100], 1)
isobit.sum(x, threads=2)
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
busy.wait()
if os.fork() == 0:
    os._exit(7 if isobit.sum(x, threads=2) == x.size else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]), "torch" in sys.modules)
""")
    assert result.stdout == "7 False\n"


def test_without_pytorch_its_module_says_what_is_missing():
    result = run_python("import sys, isobit; sys.modules['torch'] = None; isobit.torch", status=1)
    assert "isobit.torch needs PyTorch" in result.stderr
