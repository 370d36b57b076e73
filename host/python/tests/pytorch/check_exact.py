"""Single ops inside exact()."""

import math
import threading
from contextlib import nullcontext

import isobit
import pytest
import torch
from expressions import EXPRESSIONS, attend, operands
from isobit.torch import UncoveredError, exact
from isobit.torch._moves import EXACT_ON_INTEGERS, MOVES
from isobit.torch._recipes import RECIPES
from support import bits, needs_gpu
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

DTYPES = [torch.float32, torch.float64, torch.bfloat16]
TOLERANCES = {torch.float64: 1e-11, torch.float32: 2e-5, torch.bfloat16: 0.06, torch.float16: 0.01}


def evaluate(name, t, *, context=exact):
    with context():
        return tree_leaves(EXPRESSIONS[name](t))


class Witness(TorchDispatchMode):
    """Under exact(), it sees what PyTorch itself computes."""

    def __init__(self):
        super().__init__()
        self.float_ops = set()

    def __torch_dispatch__(self, op, types, given=(), keywords=None):
        result = op(*given, **(keywords or {}))
        if any(torch.is_tensor(one) and one.is_floating_point() for one in tree_leaves(result)):
            self.float_ops.add(op)
        return result


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_a_recipe_computes_what_pytorch_does(name, dtype):
    results = evaluate(name, operands(dtype))
    expected = evaluate(name, operands(dtype), context=nullcontext)
    assert len(results) == len(expected)
    for index, (result, plain) in enumerate(zip(results, expected, strict=True)):
        tolerance = (
            max(TOLERANCES[dtype], TOLERANCES[plain.dtype]) if plain.dtype in TOLERANCES else 0
        )
        torch.testing.assert_close(
            result,
            plain,
            rtol=tolerance,
            atol=tolerance,
            equal_nan=True,
            msg=lambda text: f"{index}: {text}",  # noqa: B023
        )


def test_pytorch_is_left_no_arithmetic_on_floats():
    t = operands()
    with Witness() as witness:
        for name in EXPRESSIONS:
            evaluate(name, t)
    tags = {torch.Tag.pointwise, torch.Tag.reduction}
    names = {op.overloadpacket.__name__ for op in witness.float_ops if tags & {*op.tags}}
    assert names <= {"clone", "masked_fill", "masked_fill_", "where", "nan_to_num"}
    assert torch.ops.aten.embedding.default in witness.float_ops


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_inference_mode_changes_no_bit(name):
    t = operands()
    expected = [*map(bits, evaluate(name, t))]
    with torch.inference_mode():
        assert [*map(bits, evaluate(name, t))] == expected
    with exact(threads=1):
        assert [*map(bits, evaluate(name, t, context=torch.inference_mode))] == expected


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_a_gpu_gives_the_same_bits(name, dtype):
    pairs = zip(
        evaluate(name, operands(dtype, "cuda")), evaluate(name, operands(dtype)), strict=True
    )
    assert [index for index, (a, b) in enumerate(pairs) if bits(a) != bits(b)] == []


def test_every_listed_name_is_an_op_of_pytorchs():
    names = MOVES | EXACT_ON_INTEGERS | RECIPES.keys()
    assert [name for name in names if not hasattr(torch.ops.aten, name)] == []


def test_the_bias_is_a_term_of_the_exact_sum_whatever_the_strides():
    x = torch.tensor([1e8, 1.0]).expand(2, 3, 2)
    layer = torch.nn.Linear(2, 1)
    layer.load_state_dict({"weight": torch.ones(1, 2), "bias": torch.tensor([-1e8])})
    with exact():
        for rows in (x, x.contiguous(), x.contiguous().transpose(0, 1), x[0], x[0, 0]):
            assert (layer(rows) == 1).all()
        assert (torch.addmm(layer.bias, x[0], layer.weight.T) == 1).all()


def test_every_way_to_say_a_mask_gives_the_same_bits():
    t = operands()
    causal = torch.ones(5, 5, dtype=torch.bool).tril()
    with exact():
        expected = bits(attend(t, is_causal=True))
        assert bits(attend(t, attn_mask=causal)) == expected
        for lowest in (-math.inf, torch.finfo().min):
            assert bits(attend(t, attn_mask=torch.where(causal, 0, lowest))) == expected


def test_ties_go_to_the_lowest_index():
    x = torch.tensor([0.0, -0.0] * 50)
    with exact():
        assert (
            x.topk(40).indices.tolist() == x.argsort(descending=True)[:40].tolist() == [*range(40)]
        )


def test_fourier_transforms_agree_with_pytorchs():
    def transforms(x):
        return torch.fft.irfft(torch.fft.rfft(x, dim=1).conj() * 2j, norm="ortho"), torch.fft.fft(
            x, 8
        )

    x = operands().x
    torch.testing.assert_close(exact()(transforms)(x), transforms(x))


def test_a_whole_power_that_fits_is_exact():
    x = torch.tensor([10, 3, -7, 2, 0], dtype=torch.float64)
    with exact():
        assert (x**5).tolist() == [1e5, 243, -16807, 32, 0]
        assert (x ** x.new_tensor([22, 33, 3, -9, -2])).tolist() == [
            *(1e22, 3**33, -343, 2**-9, math.inf)
        ]


def test_a_sum_has_the_dtype_of_its_out():
    with exact():
        assert torch.sum(torch.tensor([2048, 1]).half(), 0, out=torch.empty(())) == 2049


def test_images_stay_channels_last():
    t = operands()
    image = t.image.contiguous(memory_format=torch.channels_last)
    layers = torch.nn.Conv2d(4, 3, 2), torch.nn.MaxPool2d(2), torch.nn.BatchNorm2d(4).eval()
    for layer in (*layers, torch.nn.GroupNorm(2, 4), torch.nn.Upsample(scale_factor=2)):
        assert exact()(layer.forward)(image).stride() == layer(image).stride()


def test_a_decorated_generator_is_exact_and_its_caller_is_not():
    x = torch.tensor([1e8, 1, -1e8])

    @exact()
    def sums():
        yield x.sum()
        yield x.sum()

    assert [(total.item(), x.lgamma().ndim) for total in sums()] == [(1, 1), (1, 1)]

    async def later():
        return x.sum()

    with pytest.raises(isobit.InvalidArgumentError, match="async"):
        exact()(later)


def test_a_result_is_never_an_operand():
    x = torch.ones(3)
    with exact():
        for result in (x + 0, x * 1, x**1, x.sum(()), x.to(torch.float32, copy=True), x.clamp(0)):
            result.zero_()
    assert x.tolist() == [1, 1, 1]


@torch.library.custom_op("user::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


UNCOVERED = {
    "aten.lgamma": lambda t: t.x.lgamma(),
    "aten.lgamma_": lambda t: t.x.lgamma_(),
    "aten.round.decimals": lambda t: t.x.round(decimals=1),
    "aten.prod": lambda t: t.x.prod(),
    "aten.remainder": lambda t: t.ids % 1.5,
    "aten.randn": lambda t: torch.randn(3),
    "aten.linalg_inv_ex": lambda t: t.w.inverse(),
    "a part of aten.conv3d": lambda t: F.conv3d(t.image[None], t.filters[None, :2]),
    "aten.scatter.reduce": lambda t: torch.ops.aten.scatter.reduce(
        t.w, 1, t.ids, t.w, reduce="add"
    ),
    "aten.index_add": lambda t: t.w.index_add(0, t.ids[0], t.x[0]),
    "accumulate=True": lambda t: t.v.index_put((t.ids[0],), t.c, accumulate=True),
    "index_put_.* one place twice": lambda t: t.v.__setitem__(t.ids[0], t.c),
    "scatter.* one place twice": lambda t: t.w.scatter(1, t.ids, t.x[0]),
    "index_copy.* one place twice": lambda t: t.w.index_copy(0, t.ids[0], t.x[0]),
    "dropout.* model.eval": lambda t: F.dropout(t.x),
    "batch_norm.* model.eval": lambda t: torch.nn.BatchNorm2d(4)(t.image),
    "gradients": lambda t: torch.enable_grad()(torch.exp)(t.x),
    "user.double": lambda t: double(t.x),
}


@pytest.mark.parametrize("cause", UNCOVERED)
def test_an_op_without_a_recipe_is_an_error_that_names_it(cause):
    t = operands()
    with pytest.raises(UncoveredError, match=cause), exact():
        UNCOVERED[cause](t)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda t: t.x @ t.x, "aten.matmul.* a is 2x4x6 but b is 2x4x6"),
        (lambda t: t.x.mm(t.w), "aten.mm.* 3 and 2 axes"),
        (lambda t: t.ids.add_(0.5), "aten.add_.* its place is torch.int64"),
        (lambda t: t.v.mul_(t.x), r"aten.mul_.* not torch.Size\(\[6\]\)"),
    ],
)
def test_a_wrong_call_is_still_an_error(call, cause):
    t = operands()
    with pytest.raises(isobit.InvalidArgumentError, match=cause), exact():
        call(t)


def test_it_holds_for_one_thread_and_leaves_pytorch_as_it_was():
    x = torch.ones(2, requires_grad=True)
    results = []
    with pytest.raises(UncoveredError), exact(), exact():
        thread = threading.Thread(target=lambda: results.append(x.lgamma()))
        thread.start()
        thread.join()
        assert not (x * 2).requires_grad
        x.lgamma()
    assert results[0].requires_grad
    assert x.lgamma().requires_grad
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_compiled_function_does_not_go_around_it():
    def go_around(graph, _):
        return lambda x: (torch.zeros(()),)

    compiled = torch.compile(lambda x: x.sum(), backend=go_around)
    x = torch.tensor([1e8, 1, -1e8])
    with torch.no_grad():
        assert compiled(x) == 0
    with exact():
        assert compiled(x) == 1
