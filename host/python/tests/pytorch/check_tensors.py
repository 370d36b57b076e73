"""PyTorch's tensors as inputs of isobit's own functions."""

import isobit
import numpy as np
import pytest
import torch
from support import bits, needs_gpu

X = torch.arange(12.0).reshape(3, 4)
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "int64", "complex64"])
def test_pytorch_in_gives_pytorch_out(dtype, device):
    x = X.to(device, getattr(torch, dtype))
    for view in (x, x.T, x[1:, 1::2], x[0].expand(2, 4), x[0, 1], x[:0], x.as_subclass(Subclass)):
        result = isobit.add(view, 1)
        assert result.device == x.device
        assert bits(result) == bits(view + 1)


@pytest.mark.parametrize("device", DEVICES)
def test_what_pytorch_has_put_off_is_done_first(device):
    z = torch.complex(X, X).to(device)
    assert torch.equal(isobit.copy(z.conj()).imag.cpu(), -X)
    assert torch.equal(isobit.copy(z.conj().imag).cpu(), -X)
    assert torch.equal(isobit.copy(torch.nn.Parameter(X.to(device))).cpu(), X)


@pytest.mark.parametrize("device", DEVICES)
def test_memory_is_shared_both_ways(device):
    x = X.to(device, copy=True)
    tensor = isobit.asarray(x)
    assert tensor.device.id == f"{device}:0"
    assert torch.from_dlpack(tensor).data_ptr() == x.data_ptr()
    assert isobit.neg(tensor, out=x) is x
    assert torch.equal(x.cpu(), -X)
    assert isobit.digest(x) == isobit.digest(-X.numpy())
    with pytest.raises(isobit.InvalidArgumentError, match="out of range"):
        isobit.take(x, torch.tensor([12], device=device))


@pytest.mark.parametrize(
    ("x", "cause"),
    [(X.to_sparse(), "sparse"), (X.to("meta"), "meta"), (X.view(torch.bits8), "bits8")],
)
def test_a_tensor_that_is_no_plain_array_is_refused(x, cause):
    with pytest.raises(isobit.UnsupportedError, match=cause):
        isobit.neg(x)


@needs_gpu
def test_another_device_is_used_only_if_asked_for():
    assert isobit.exp(X, device="cuda").is_cpu
    assert isobit.exp(X.cuda(), device="cpu").is_cuda
    results = [
        isobit.exp(X.to(home), device=place) for home in DEVICE_NAMES for place in DEVICE_NAMES
    ]
    results.append(torch.from_numpy(isobit.exp(X.numpy(), device="cuda")))
    assert all(bits(result) == bits(isobit.exp(X)) for result in results)
    assert isobit.random_bits(shape=1, device="cuda")[0] == 0x6627E8D5
    with pytest.raises(isobit.InvalidArgumentError, match="device="):
        isobit.add(X, X.cuda())


DEVICE_NAMES = ("cpu", "cuda")
SIZE = 1 << 20
DELAY_CYCLES = 50_000_000


def late_ones():
    """Zeros until the current stream has got past a delay."""
    x = torch.zeros(SIZE, device="cuda")
    torch.cuda.synchronize()
    torch.cuda._sleep(DELAY_CYCLES)
    return x.fill_(1)


def in_exact_mode(x):
    with isobit.torch.exact():
        return x.sum().item()


@needs_gpu
@pytest.mark.parametrize("is_default", [True, False])
@pytest.mark.parametrize(
    "total", [isobit.sum, lambda x: isobit.sum(isobit.asarray(x)), in_exact_mode]
)
def test_an_op_comes_after_the_work_on_pytorchs_stream(total, is_default):
    with torch.cuda.stream(torch.cuda.default_stream() if is_default else torch.cuda.Stream()):
        # Preparing the first time may itself wait for the device.
        assert [float(total(late_ones())) for _ in range(3)] == [SIZE] * 3


@needs_gpu
def test_memory_that_pytorch_frees_is_not_reused_under_its_pending_work():
    ones = isobit.asarray(np.ones(SIZE, np.float32), "cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            lent = torch.from_dlpack(isobit.add(ones, ones))
            torch.cuda._sleep(DELAY_CYCLES)
            total = lent.sum()
            del lent
            isobit.sub(ones, ones)
            assert total.item() == 2 * SIZE


@needs_gpu
def test_cupys_arrays_come_in_after_their_stream_and_go_back():
    cupy = pytest.importorskip("cupy")
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream), cupy.cuda.ExternalStream(stream.cuda_stream):
        for _ in range(3):
            x = late_ones()
            memory = cupy.cuda.UnownedMemory(x.data_ptr(), x.nbytes, x)
            array = cupy.ndarray(SIZE, cupy.float32, cupy.cuda.MemoryPointer(memory, 0))
            assert cupy.from_dlpack(isobit.sum(array, keepdims=True)).get()[0] == SIZE


def test_autograd_notices_an_out():
    x = torch.ones(2, requires_grad=True)
    factor = torch.ones(2)
    total = (x * factor).sum()
    isobit.neg(torch.ones(2), out=factor)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        total.backward()


def test_a_tensor_whose_storage_was_freed_is_refused():
    x = torch.ones(8)[2:]
    x.untyped_storage().resize_(0)
    with pytest.raises(isobit.InvalidArgumentError, match="no storage"):
        isobit.neg(x)
