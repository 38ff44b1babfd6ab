"""Prints, for a file of dense labels and logits, PyTorch's CTC losses."""

import json
import sys
from pathlib import Path

import torch


def main(path: Path) -> None:
    batch = json.loads(path.read_text())
    dense, steps = batch["Dense"], batch["Steps"]
    targets = torch.tensor(dense["Values"]).reshape(dense["Shape"])
    logits = torch.tensor(batch["Logits"], dtype=torch.float32).reshape(len(steps), -1, batch["Classes"])
    scores = logits.transpose(0, 1).log_softmax(2)

    def losses(lengths: list[int]) -> torch.Tensor:
        criterion = torch.nn.CTCLoss(blank=batch["Blank"], reduction="none")
        result: torch.Tensor = criterion(scores, targets, lengths, dense["Lengths"])
        return result

    result = {"losses": losses([len(scores)] * len(steps)).tolist(), "finite": losses(steps).isfinite().tolist()}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
