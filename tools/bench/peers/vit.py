"""The peer of `isobit bench` for vit/*: the same network in eager PyTorch, in f32 without TF32.

It has no modules or hooks, and one product for the queries, keys and values, so it does less than
the model of transformers. tools/bench/python_peer.hpp describes how it is asked.
"""

import importlib
import io
import math
from collections.abc import Sequence
from typing import Any

from serving import serve


class Network:
    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.stream = stream
        self.tensors: dict[str, Any] = {}

    def open(self, device: str, threads: str) -> str:
        self.torch = torch = importlib.import_module("torch")
        self.functional = torch.nn.functional
        self.device = torch.device(device)
        if self.device.type == "cuda" and not torch.cuda.is_available():
            raise RuntimeError(f"PyTorch {torch.__version__} finds no GPU")
        torch.set_num_threads(int(threads))
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        return str(torch.__version__)

    def tensor(self, name: str, *sizes: str) -> None:
        shape = [int(size) for size in sizes]
        data = bytearray(self.stream.read(4 * math.prod(shape)))
        values = self.torch.frombuffer(data, dtype=self.torch.float32)
        self.tensors[name] = values.view(shape).to(self.device, copy=True)

    def pair(self, name: str) -> tuple[Any, Any]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def build(self, layers: str, heads: str, epsilon: str) -> None:
        self.heads, self.epsilon = int(heads), float(epsilon)
        self.layers = []
        for index in range(int(layers)):
            layer = f"vit.encoder.layer.{index}."
            parts = (f"{layer}attention.attention.{part}" for part in ("query", "key", "value"))
            joined = [self.torch.cat(kind) for kind in zip(*map(self.pair, parts), strict=True)]
            names = ["layernorm_before", "attention.output.dense", "layernorm_after"]
            names += ["intermediate.dense", "output.dense"]
            self.layers.append([joined, *(self.pair(layer + name) for name in names)])

    def normalize(self, x: Any, weights: Sequence[Any]) -> Any:
        return self.functional.layer_norm(x, x.shape[-1:], *weights, self.epsilon)

    def attend(self, joined: Any, attention: str) -> Any:
        batch, tokens, _ = joined.shape
        query, key, value = joined.view(batch, tokens, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        if attention == "fused":
            mixed = self.functional.scaled_dot_product_attention(query, key, value)
        else:
            mixed = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value
        return mixed.transpose(1, 2).flatten(2)

    def forward(self, attention: str) -> Any:
        linear = self.functional.linear
        weight, bias = self.pair("vit.embeddings.patch_embeddings.projection")
        x = self.functional.conv2d(self.tensors["pixels"], weight, bias, stride=weight.shape[2:])
        first = self.tensors["vit.embeddings.cls_token"].expand(len(x), -1, -1)
        x = self.torch.cat([first, x.flatten(2).mT], 1)
        x += self.tensors["vit.embeddings.position_embeddings"]
        for joined, before, output, after, widen, narrow in self.layers:
            x += linear(self.attend(linear(self.normalize(x, before), *joined), attention), *output)
            x += linear(self.functional.gelu(linear(self.normalize(x, after), *widen)), *narrow)
        return linear(self.normalize(x[:, 0], self.pair("vit.layernorm")), *self.pair("classifier"))

    def run(self, attention: str) -> None:
        with self.torch.inference_mode():
            self.output = self.forward(attention)
        if self.device.type == "cuda":
            self.torch.cuda.synchronize(self.device)

    def logits(self) -> str:
        return " ".join(map(str, self.output.flatten().tolist()))


if __name__ == "__main__":
    serve(Network)
