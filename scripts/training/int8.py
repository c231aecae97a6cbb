"""Multiplying by a frozen matrix in 8 bits, which is quicker on a CPU with VNNI instructions."""

from typing import Any

import torch

_LARGEST = 125  # Below 127, since scaling in bfloat16 may round up.


class Int8Matrix:
    """A frozen linear layer. Its rounding adds little to that of the 4-bit weights it came from."""

    def __init__(self, weight: torch.Tensor) -> None:
        self.values, scales = _quantised(weight.float())
        self.transposed = self.values.T.contiguous()
        self.scales = scales.T.to(weight.dtype)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return _Multiply.apply(inputs, self)


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, matrix: Int8Matrix) -> torch.Tensor:
        context.matrix = matrix
        return _product(inputs, matrix.transposed).mul_(matrix.scales)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        matrix = context.matrix
        return _product(gradient * matrix.scales, matrix.values), None


def _product(rows: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    values, scales = _quantised(rows)
    return torch._int_mm(values, matrix).to(rows.dtype).mul_(scales)


def _quantised(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rows as integers, and a scale for each."""
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_min(1e-20) / _LARGEST
    return (rows * scales.reciprocal()).round_().to(torch.int8), scales
