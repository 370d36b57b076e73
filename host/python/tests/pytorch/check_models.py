"""Unchanged models inside exact()."""

import isobit
import models
import pytest
import timm
import torch
import transformers
from isobit.torch import exact
from models import logits_of
from support import needs_gpu

SIZES = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT_MODELS = {
    "bert": lambda: transformers.BertConfig(**SIZES, intermediate_size=48),
    "gpt2": lambda: transformers.GPT2Config(**SIZES, bos_token_id=0, eos_token_id=0),
    "llama": lambda: transformers.LlamaConfig(**SIZES, intermediate_size=48, num_key_value_heads=2),
}
TOKENS = torch.tensor([[3, 14, 15, 9, 26, 5], [35, 8, 9, 7, 0, 0]])


@pytest.mark.parametrize("load", [models.pretrained_vit, models.pretrained_resnet])
def test_a_pretrained_model_gives_one_digest_and_pytorchs_top_five(load):
    model, images = load(), models.images(3)
    with torch.no_grad():
        plain = logits_of(model, images[1:2])
    with exact(threads=1):
        alone = logits_of(model, images[1:2])
    with torch.inference_mode(), exact(threads=2):
        together = logits_of(model, images.contiguous(memory_format=torch.channels_last))
    assert isobit.digest(together[1:2]) == isobit.digest(alone)
    assert isobit.digest(plain) != isobit.digest(alone)
    assert torch.equal(alone.topk(5).indices, plain.topk(5).indices)
    torch.testing.assert_close(alone, plain, rtol=0, atol=1e-4)


@needs_gpu
@pytest.mark.parametrize("make", [models.seeded_vit, models.seeded_resnet])
def test_a_gpu_gives_the_cpus_digest(make):
    model, images = make(), models.images(8)
    with exact():
        expected = isobit.digest(logits_of(model, images[:1]))
    model, images = model.cuda(), images.cuda()
    with exact():
        assert [isobit.digest(logits_of(model, images[:size])[:1]) for size in (1, 8)] == [
            expected
        ] * 2


def text_model(name, attention="sdpa"):
    config = TEXT_MODELS[name]()
    return models.seeded(transformers.AutoModel.from_config(config, attn_implementation=attention))


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("name", TEXT_MODELS)
def test_a_text_gives_the_same_bits_alone_and_padded_in_a_batch(name, attention):
    model = text_model(name, attention)
    with exact():
        padded = logits_of(model, TOKENS, attention_mask=(TOKENS > 0).long())[1:, :4]
        alone = logits_of(model, TOKENS[1:, :4])
    assert isobit.digest(padded) == isobit.digest(alone)
    torch.testing.assert_close(alone, logits_of(model, TOKENS[1:, :4]), rtol=0, atol=1e-4)


@needs_gpu
@pytest.mark.parametrize("name", TEXT_MODELS)
def test_a_text_gives_the_same_bits_on_a_gpu(name):
    model = text_model(name)
    digests = set()
    for device in ("cpu", "cuda"):
        model, tokens = model.to(device), TOKENS.to(device)
        with exact():
            digests.add(isobit.digest(logits_of(model, tokens, attention_mask=(tokens > 0).long())))
    assert len(digests) == 1


def test_generating_gives_the_same_logits_with_and_without_a_cache():
    model = models.seeded(transformers.GPT2LMHeadModel(TEXT_MODELS["gpt2"]()))
    options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
    with exact():
        cached, recomputed = (
            torch.stack(model.generate(TOKENS[:1], use_cache=cache, **options).logits)
            for cache in (True, False)
        )
    assert isobit.digest(cached) == isobit.digest(recomputed)


@pytest.mark.parametrize("name", ["test_efficientnet", "test_convnext", "test_vit", "encoder"])
def test_other_families_run_and_ignore_the_batch(name):
    if name == "encoder":
        layer = torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
        model, x = (
            models.seeded(torch.nn.TransformerEncoder(layer, 2)),
            models.normal((2, 5, 16), 0),
        )
    else:
        model, x = models.seeded(timm.create_model(name)), models.normal((2, 3, 160, 160), 0)
    with exact():
        together, alone = model(x), model(x[:1])
    assert isobit.digest(together[:1]) == isobit.digest(alone)
    torch.testing.assert_close(together, model(x), rtol=1e-4, atol=1e-4)
