"""Writes what transformers makes of an image: with ViT-B, and with a small model of odd sizes and
settings, which it saves as the folder `odd`."""

import sys

import numpy as np
import torch
from PIL import Image
from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessorPil


def record(name, model, processor):
    pixels = processor(Image.open(sys.argv[1]), return_tensors="pt").pixel_values
    with torch.inference_mode():
        logits = model.eval()(pixels).logits
    probabilities, classes = logits[0].softmax(0).topk(5)
    labels = [model.config.id2label[index] for index in classes.tolist()]
    np.savez(name, pixels=pixels, logits=logits, probabilities=probabilities, labels=labels)


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = ViTConfig(
        image_size=(23, 40),
        patch_size=(5, 6),
        hidden_size=30,
        num_attention_heads=3,
        intermediate_size=37,
        num_hidden_layers=2,
        num_labels=12,
        qkv_bias=False,
        layer_norm_eps=0.01,
    )
    model = ViTForImageClassification(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    processor = ViTImageProcessorPil(
        size={"height": 23, "width": 40},
        resample=Image.Resampling.BICUBIC,
        image_mean=[0.485, 0.456, 0.406],
        image_std=[0.229, 0.224, 0.225],
    )
    model.save_pretrained("odd")
    processor.save_pretrained("odd")
    record("odd", model, processor)

    name = "google/vit-base-patch16-224"
    try:
        model = ViTForImageClassification.from_pretrained(name)
        processor = ViTImageProcessorPil.from_pretrained(name)
    except OSError as error:
        print(f"{name} cannot be downloaded: {error}")
    else:
        record("real", model, processor)


if __name__ == "__main__":
    main()
