"""Prints, for a file of batches, PyTorch's CTC losses and the gradient of their mean."""

import json
import sys
from pathlib import Path
from typing import Any

import torch


def judge(batch: dict[str, Any]) -> dict[str, Any]:
    steps, lengths = batch["Steps"], batch["Lengths"]
    targets = torch.tensor(batch["Targets"], dtype=torch.long).reshape(len(steps), batch["Length"])
    logits = torch.tensor(batch["Logits"], dtype=torch.float64).reshape(len(steps), batch["Time"], -1).requires_grad_()
    scores = logits.log_softmax(2).transpose(0, 1)

    def loss(reduction: str) -> torch.Tensor:
        # JSON has no infinity, so a label that does not fit shows as 0.
        return torch.nn.functional.ctc_loss(
            scores, targets, steps, lengths, batch["Blank"], reduction, zero_infinity=True
        )

    mean = loss("mean")
    (gradient,) = torch.autograd.grad(mean, logits)
    return {"losses": loss("none").tolist(), "mean": mean.item(), "gradient": gradient.flatten().tolist()}


if __name__ == "__main__":
    json.dump([judge(batch) for batch in json.loads(Path(sys.argv[1]).read_text())], sys.stdout)
