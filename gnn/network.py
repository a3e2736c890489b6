"""What the trainer asks of every network."""

from typing import Any

from torch import Tensor, nn


class Network(nn.Module):
    """``forward`` turns a batch into one hidden vector per case; ``head`` turns those into logits."""

    def __init__(self, width: int, classes: int, *hidden: nn.Module) -> None:
        super().__init__()
        self.head = nn.Sequential(*hidden, nn.Linear(width, classes))

    def logits(self, batch: Any) -> Tensor:
        """``[cases, classes]``"""
        return self.head(self(batch))
