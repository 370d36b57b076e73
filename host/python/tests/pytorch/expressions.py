"""Everyday expressions, on the tensors that `operands` makes."""

import math
from types import SimpleNamespace

import isobit
import torch
from torch.nn import functional as F

SHAPES = {
    "x": (2, 4, 6),
    "y": (2, 4, 6),
    "w": (6, 6),
    "v": (6,),
    "c": (4,),
    "image": (2, 4, 7, 9),
    "filters": (4, 2, 3, 3),
    "heads": (2, 4, 5, 8),
}


def operands(dtype=torch.float32, device="cpu"):
    """bf16 holds their values, so every dtype starts from the same ones."""
    made = {
        name: torch.from_numpy(isobit.random_normal(shape=shape, seed=seed)).bfloat16().to(dtype)
        for seed, (name, shape) in enumerate(SHAPES.items())
    }
    made["positive"] = made["x"].abs()
    made["ids"] = torch.tensor([[5, 0, 2, 2], [1, 3, 4, 0]])
    made["mask"] = torch.ones(5, 5, dtype=torch.bool).tril(-1)
    made["special"] = torch.tensor([0, -0.0, 1, -1, -2, 0.5, math.inf, -math.inf, math.nan]).to(
        dtype
    )
    tensors = {name: tensor.to(device) for name, tensor in made.items()}
    return SimpleNamespace(**tensors, like={"dtype": dtype, "device": device})


def assigned(x, index, value):
    x = x.clone()
    x[index] = value
    return x


def attend(t, **options):
    return F.scaled_dot_product_attention(t.heads, t.heads.flip(0), t.heads.flip(1), **options)


EXPRESSIONS = {
    "arithmetic": lambda t: (t.x + t.y, t.x - t.v, t.x * t.y, t.x / t.y, -t.x, abs(t.x)),
    "numbers": lambda t: (t.x + 1, 2.5 - t.x, t.x * 0.1, t.x / 3, 2 / t.x, t.x * 1e300 * 0),
    "alpha": lambda t: (
        t.x.add(t.y, alpha=2),
        t.x.sub(t.y, alpha=0.5),
        torch.rsub(t.x, t.y, alpha=2),
    ),
    "promotion": lambda t: (
        t.x + t.ids[..., None],
        t.x * (t.y > 0),
        t.x * torch.tensor(2.0).double(),
        t.ids / 2,
        t.ids * 0.5,
        t.ids.sqrt(),
        t.x.double() + t.y.half(),
    ),
    "integers": lambda t: (
        t.ids * 3 + 1,
        t.ids // 2,
        t.ids % 2,
        t.ids.cumsum(1),
        t.ids << 1,
        t.ids & 1,
        t.ids.div(2, rounding_mode="floor"),
        t.ids.max(1),
        t.ids.argmin(),
        t.ids.sum(dtype=t.x.dtype),
        t.mask.sum(),
    ),
    "in place": lambda t: (
        t.x.clone().add_(t.y).mul_(2).relu_(),
        t.x.clone().mT.div_(3).clamp_(-0.25, 0.5),
        t.x.clone().copy_(t.ids[..., None]),
        t.x.clone().masked_fill_(t.y > 0, -math.inf),
        F.silu(t.x.clone(), inplace=True),
    ),
    "out": lambda t: (
        torch.add(t.x, t.y, out=t.x.new_empty(0)),
        torch.matmul(t.x, t.w, out=t.x.new_empty(0)),
        torch.max(t.x, 1, out=(t.x.new_empty(0), t.ids.new_empty(0))),
        torch.cat([t.x, t.y], out=t.x.new_empty(0)),
        torch.sum(t.x, 1, out=t.x.new_empty(0)),
    ),
    "comparisons": lambda t: (
        t.x < t.y,
        t.x <= 0.5,
        t.x > t.v,
        t.x >= 0,
        t.special == 0,
        t.special != t.special,
        t.special.isfinite(),
        torch.isclose(t.x, t.y),
        t.ids > 1.5,
        t.x < math.inf,
    ),
    "functions": lambda t: (
        t.x.exp(),
        t.x.exp2(),
        t.x.sin(),
        t.x.cos(),
        t.x.tan(),
        t.x.tanh(),
        t.x.erf(),
        t.x.sigmoid(),
        t.x.expm1(),
    ),
    "of positives": lambda t: (
        t.positive.log(),
        t.positive.log2(),
        t.positive.log10(),
        t.positive.log1p(),
        t.positive.sqrt(),
        t.positive.rsqrt(),
    ),
    "whole numbers": lambda t: (
        t.x.floor(),
        t.x.ceil(),
        t.x.round(),
        t.x.trunc(),
        t.x.frac(),
        t.x.sign(),
        t.x.div(0.5, rounding_mode="trunc"),
    ),
    "powers": lambda t: (
        t.x**1,
        t.x**2,
        t.x**3,
        t.x**4,
        t.x**-1,
        t.positive**0.5,
        t.positive**t.y,
        10000 ** (t.x / 4),
        t.x.square(),
    ),
    "special values": lambda t: (
        t.special[:, None] ** t.special,
        t.special.log1p(),
        t.special.expm1(),
        t.special.nan_to_num(1, 2, 3),
        t.special.clamp(-1, 1),
        t.special.relu(),
        t.special.sign(),
    ),
    "limits": lambda t: (
        t.x.clamp(min=0),
        t.x.clamp(max=t.y),
        t.x.clamp_min(0.5),
        t.x.clamp_max(0),
        t.x.maximum(t.y),
        t.x.min(t.y),
        F.relu6(t.x * 4),
        F.threshold(t.x, 0.5, 9),
    ),
    "blends": lambda t: (
        t.x.addcmul(t.y, t.v, value=2),
        t.x.addcdiv(t.y, t.v),
        t.x.lerp(t.y, 0.25),
    ),
    "activations": lambda t: (
        F.gelu(t.x),
        F.gelu(t.x, approximate="tanh"),
        F.silu(t.x),
        F.mish(t.x),
        F.leaky_relu(t.x),
        F.prelu(t.x, t.c),
        F.elu(t.x),
        F.selu(t.x),
        F.celu(t.x, 2),
        F.softplus(t.x * 16, 2),
        F.hardswish(t.x * 4),
        F.hardsigmoid(t.x),
        F.logsigmoid(t.x),
        F.glu(t.x),
        F.dropout(t.x, training=False),
    ),
    "sums": lambda t: (
        t.x.sum(),
        t.x.sum((0, 2), keepdim=True),
        t.x.mean(-1),
        t.x.cumsum(1),
        t.x[0, 0, 0].sum(0),
        t.x[:0].sum(0),
        t.x.sum(dtype=torch.float64),
    ),
    "extremes": lambda t: (
        t.x.max(),
        t.x.min(1, keepdim=True),
        t.x.amax((0, 1)),
        t.x.amin(),
        t.x.argmax(-1),
        t.x.argmin(),
        t.x.aminmax(dim=0),
    ),
    "orders": lambda t: (
        t.v.sort(),
        t.v.topk(3),
        t.v.topk(2, largest=False),
        t.v.argsort(descending=True),
        t.special.sort(stable=True),
    ),
    "spreads": lambda t: (
        t.x.var(),
        t.x.std(1),
        t.x.var(-1, unbiased=False, keepdim=True),
        torch.var_mean(t.x, (0, 2)),
        torch.std_mean(t.x, correction=2),
    ),
    "norms": lambda t: (
        t.x.norm(),
        t.x.norm(p=1, dim=1),
        torch.linalg.norm(t.v, math.inf),
        F.normalize(t.x),
        F.cosine_similarity(t.x, t.y),
        torch._weight_norm(t.w, t.v[:, None]),
    ),
    "softmax": lambda t: (
        t.x.softmax(1),
        F.softmax(t.x, -1, dtype=torch.float64),
        t.x.log_softmax(-1),
        t.x.logsumexp(1),
        t.x[0, 0, 0].softmax(0),
    ),
    "losses": lambda t: (
        F.cross_entropy(t.x[0], t.ids[0], ignore_index=0),
        F.cross_entropy(t.x[0], t.ids[0], t.v.abs(), reduction="none"),
        F.mse_loss(t.x, t.y),
    ),
    "products": lambda t: (
        t.x @ t.w,
        t.x @ t.v,
        t.v @ t.v,
        t.w.mm(t.w.T),
        t.w.mv(t.v),
        t.v.dot(t.v),
        t.x.bmm(t.y.mT),
        torch.outer(t.v, t.c),
        torch.einsum("bik,bjk->bij", t.x, t.y),
        torch.tensordot(t.x, t.y, ([0, 1], [0, 1])),
    ),
    "added products": lambda t: (
        F.linear(t.x, t.w, t.v),
        F.linear(t.v, t.w),
        t.v.addmm(t.w, t.w),
        t.v.addmv(t.w, t.v, beta=0.5, alpha=2),
        t.c.baddbmm(t.x, t.y.mT, beta=0, alpha=0.125),
    ),
    "convolutions": lambda t: (
        F.conv2d(t.image, t.filters, t.c, 2, (1, 2), groups=2),
        F.conv2d(t.image[0], t.filters[..., :2], padding="same", dilation=3, groups=2),
        F.conv1d(t.x, t.filters[:, :, 0], t.c, 2, 1, groups=2),
    ),
    "transposed convolutions": lambda t: (
        F.conv_transpose2d(t.image, t.filters, t.c, (2, 3), 1, 1, 2, (1, 2)),
        F.conv_transpose1d(t.x, t.filters[:, :, 0], stride=2, padding=3),
    ),
    "attention": lambda t: (
        attend(t),
        attend(t, is_causal=True, scale=0.25),
        attend(t, attn_mask=t.mask),
        attend(t, attn_mask=t.w[:5, :5]),
        F.scaled_dot_product_attention(t.heads, t.heads[:, :2], t.heads[:, 2:], enable_gqa=True),
    ),
    "normalising": lambda t: (
        F.layer_norm(t.x, (6,), t.v, t.v),
        F.layer_norm(t.x, (4, 6), t.y[0]),
        F.rms_norm(t.x, (6,), t.v, 1e-6),
        F.batch_norm(t.image, t.c, t.c.abs(), t.c, t.c),
        F.batch_norm(t.x, t.c, t.c.abs()),
        F.group_norm(t.image, 2, t.c, t.c),
        F.instance_norm(t.image),
    ),
    "as exported": lambda t: (
        torch.native_layer_norm(t.x, (6,), t.v, t.v, 1e-5)[0],
        torch.ops.aten._native_batch_norm_legit_no_training(
            t.x, t.c, t.c, t.c, t.c.abs(), 0.1, 1e-5
        )[0],
        torch._softmax(t.x, 1, False),
        torch._safe_softmax(t.x, 1),
    ),
    "maximum pools": lambda t: (
        F.max_pool2d(t.image, 3, 2, 1),
        F.max_pool2d(t.image[0], 2, ceil_mode=True),
        F.max_pool2d(t.image, 2, 2, 1, ceil_mode=True),
        F.max_pool1d(t.x, 3, 2, 1),
    ),
    "mean pools": lambda t: (
        F.avg_pool2d(t.image, 2),
        F.avg_pool2d(t.image, 3, 2, 1, count_include_pad=False),
        F.avg_pool2d(t.image, 4, 3, 1, ceil_mode=True),
        F.avg_pool2d(t.image, 2, divisor_override=3),
        F.avg_pool1d(t.x, 2),
        F.adaptive_avg_pool2d(t.image, 1),
        F.adaptive_avg_pool2d(t.image, (7, 3)),
        F.adaptive_avg_pool2d(t.image, (3, 2)),
        F.adaptive_avg_pool1d(t.x, 1),
    ),
    "interpolation": lambda t: (
        F.interpolate(t.image, scale_factor=2),
        F.interpolate(t.image, (5, 20), mode="nearest-exact"),
        F.interpolate(t.image, scale_factor=1.09),
        F.interpolate(t.image, scale_factor=2.09),
        F.interpolate(t.image, scale_factor=1.09, mode="bilinear"),
        F.interpolate(t.x, 11),
        F.interpolate(t.x, 11, mode="linear"),
        F.interpolate(t.image, scale_factor=1.7, mode="bilinear"),
        F.interpolate(t.image, (3, 12), mode="bilinear", align_corners=True),
        F.interpolate(t.image, (10, 4), mode="bicubic"),
    ),
    "views": lambda t: (
        t.x.permute(2, 0, 1).reshape(6, -1),
        t.x[:, 1:, ::2].flatten(),
        t.x.chunk(2, -1),
        t.x.split([1, 3], 1),
        t.x.unbind(),
        t.x.expand(3, 2, 4, 6).squeeze(),
        t.x.unfold(2, 2, 2),
        (t.x.mT * 2).mT.view(-1),
        t.w.T,
    ),
    "moves": lambda t: (
        torch.cat([t.x, t.y.half()]),
        torch.stack([t.x, t.y], 1),
        t.x.roll(1, 2),
        t.x.repeat(1, 2, 1),
        t.w.triu(),
        F.pad(t.x, (1, 2)),
        F.pad(t.image, (1, 1, 2, 0), "reflect"),
        F.pixel_shuffle(t.image, 2),
        F.unfold(t.image, 2),
        torch.where(t.x > 0, t.y, 0.5),
        torch.where(t.x > 0, 1, 2),
        torch.where(t.mask),
    ),
    "indexing": lambda t: (
        F.embedding(t.ids, t.w),
        t.w[t.ids],
        t.x[t.x > 0],
        t.w.gather(1, t.ids),
        F.one_hot(t.ids),
        assigned(t.w, t.ids[1], t.w[:4]),
        assigned(t.x, t.x < 0, 1),
        assigned(t.w, t.ids[0], 0),
        assigned(t.x, 0, t.v),
        t.w.scatter(1, t.ids[1:], t.x[0]),
        t.w.scatter(1, t.ids, 7),
        t.w.index_copy(0, t.ids[1], t.y[0]),
    ),
    "casts": lambda t: (
        t.x.half(),
        t.x.double(),
        t.x.mT.bfloat16(),
        (t.x * 4).long(),
        t.x.bool(),
        t.ids.float(),
        t.ids.int(),
        t.x.type_as(t.ids),
        t.x.to("cpu", torch.float16),
    ),
    "factories": lambda t: (
        torch.arange(5, **t.like),
        torch.arange(0.5, 2, 0.25, **t.like),
        torch.linspace(-1, 2, 7, **t.like),
        torch.eye(3, **t.like),
        torch.full_like(t.x, 0.5),
        torch.tensor([1.5, 2], **t.like),
    ),
}
