"""Runs an unchanged PyTorch model on isobit, with the same bits on every device.

with isobit.torch.exact():
    logits = model(images)
"""

import functools
import inspect
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, cast

try:
    import torch
    from torch.utils._contextlib import context_decorator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"isobit.torch needs PyTorch: {error}", name=error.name) from error

from isobit import _devices, _pytorch
from isobit._errors import InvalidArgumentError
from isobit._tensor import DeviceLike
from isobit.torch import _dispatch, _recipes
from isobit.torch._recipes import UncoveredError as UncoveredError

_pytorch.connect()


class _UnfusedTransformers:
    """PyTorch's switch for its fused transformer layers is one for all threads."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.was_fused = True

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.was_fused = torch.backends.mha.get_fastpath_enabled()
                torch.backends.mha.set_fastpath_enabled(False)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                torch.backends.mha.set_fastpath_enabled(self.was_fused)


_unfused_transformers = _UnfusedTransformers()


@contextmanager
def _block(threads: int | None, device: DeviceLike | None) -> Iterator[None]:
    settings = {
        "threads": torch.get_num_threads() if threads is None else threads,
        "device": None if device is None else _devices.known[device],
    }
    with ExitStack() as stack:
        stack.callback(_devices.finish_all)
        stack.enter_context(_recipes.using(settings))
        stack.enter_context(torch.no_grad())
        # The autograd layer is where PyTorch takes linear, attention and batch_norm apart, in ways
        # that depend on the device and the strides. Without it the mode sees them whole.
        stack.enter_context(torch._C._AutoDispatchBelowAutograd())
        stack.enter_context(_unfused_transformers)
        # TorchScript's fused kernels would go around the mode.
        stack.enter_context(torch.jit.optimized_execution(False))
        stack.enter_context(_dispatch.ExactMode())
        yield


class exact:
    """Inside, this thread's PyTorch ops run on isobit, without gradients.

    Results do not depend on the device, the thread count or the rest of the batch. An op that has
    no recipe raises `UncoveredError`; none runs inexactly. It also decorates a function or a
    generator.

    `threads` is `torch.get_num_threads()` by default. `device` computes elsewhere than the tensors
    are, such as on "opencl", at the cost of copying each op's operands.
    """

    def __init__(self, *, threads: int | None = None, device: DeviceLike | None = None) -> None:
        self._make_block = functools.partial(_block, threads, device)
        self._blocks: list[AbstractContextManager[None]] = []

    def __enter__(self) -> None:
        block = self._make_block()
        block.__enter__()
        self._blocks.append(block)

    def __exit__(self, *failure: Any) -> None:
        self._blocks.pop().__exit__(*failure)

    def __call__(self, function: _recipes.Function) -> _recipes.Function:
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise InvalidArgumentError(
                "exact() holds for a thread, so it cannot decorate an async function; "
                "use it in a with statement that does not await"
            )
        return cast(_recipes.Function, context_decorator(self._make_block, function))
