"""Whole models, as functions from a batch to its logits."""

import math

import isobit
import timm
import torch
import transformers

VIT = "google/vit-base-patch16-224"
RESNET = "timm/resnet18.a1_in1k"


def normal(shape, seed):
    """PyTorch's own random numbers differ between machines."""
    return torch.from_numpy(isobit.random_normal(shape=tuple(shape), seed=seed, out_dtype="f32"))


def seeded(model):
    for seed, (name, weight) in enumerate(sorted(model.state_dict().items())):
        if not weight.is_floating_point():
            continue
        if weight.ndim > 1:
            weight.copy_(normal(weight.shape, seed) / 2 ** round(math.log2(weight[0].numel()) / 2))
        else:
            is_scale = name.endswith(("weight", "running_var"))
            weight.copy_(normal(weight.shape, seed) / 16 + is_scale)
    return model.eval()


def unfilled(make):
    with torch.device("meta"):
        return make().to_empty(device="cpu")


def seeded_vit():
    config = transformers.ViTConfig(num_labels=1000)
    return seeded(unfilled(lambda: transformers.ViTForImageClassification(config)))


def seeded_resnet():
    return seeded(unfilled(lambda: timm.create_model("resnet18")))


def pretrained_vit():
    return transformers.ViTForImageClassification.from_pretrained(VIT).eval()


def pretrained_resnet():
    return timm.create_model(f"hf_hub:{RESNET}", pretrained=True).eval()


def images(count):
    """Blocks of colour, with grain."""
    blocks = normal((count, 3, 7, 7), 0).repeat_interleave(32, 2).repeat_interleave(32, 3)
    return blocks / 2 + normal((count, 3, 224, 224), 1) / 8


def logits_of(model, *inputs, **named):
    output = model(*inputs, **named)
    return output if torch.is_tensor(output) else output[0]
