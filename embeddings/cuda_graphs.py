"""On a GPU a training step is a hundred tiny kernels, and launching them takes longer than running them."""

from collections.abc import Callable

import torch
from torch import Tensor


class CudaGraphs:
    """Calls a function of CUDA tensors by replaying a CUDA graph of it, one for each shape of input.

    The function must not wait for the GPU, and may change other tensors only in place.
    """

    def __init__(self) -> None:
        self.graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def __call__(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes in self.graphs:
            graph, slots, output = self.graphs[shapes]
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor)
            graph.replay()
            return output.clone()
        # The first call runs for real, which also sets up the libraries. Capturing runs nothing.
        result = function(*inputs)
        graph, slots = torch.cuda.CUDAGraph(), [torch.empty_like(tensor) for tensor in inputs]
        device = inputs[0].device
        with torch.cuda.device(device), torch.cuda.graph(graph, stream=torch.cuda.Stream(device)):
            self.graphs[shapes] = graph, slots, function(*slots)
        return result
