import pytest
import torch

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")


def bits(tensor):
    return (
        tensor.dtype,
        tensor.shape,
        tensor.cpu().contiguous().reshape(-1).view(torch.uint8).tolist(),
    )
