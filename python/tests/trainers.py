"""Run by test_trainers.py: on each of two ranks, saves the keys that Lightning and Accelerate train on."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import accelerate
import lightning
import torch
from support import AUGMENTED

import tfshard.torch


class Model(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.seen: list[list[str]] = []

    def training_step(self, batch: tfshard.Batch) -> torch.Tensor:
        self.seen.append(batch["keys"])
        return self.weight * batch["images"].mean()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(loader: tfshard.Loader, folder: Path, resume: Path | None = None) -> list[list[str]]:
    saver = lightning.pytorch.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, every_n_train_steps=2)
    quiet: dict[str, Any] = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(accelerator="cpu", strategy="ddp", devices=2, max_epochs=2, callbacks=saver, **quiet)
    trainer.fit(model := Model(), loader, ckpt_path=resume)
    return model.seen


def main(rank: int, data: str, folder: Path) -> None:
    os.environ.update(
        RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1"
    )
    loader = tfshard.torch.Loader(data, **AUGMENTED)  # Before there is a process group, as users of Lightning do.
    torch.distributed.init_process_group("gloo", f"file://{folder}/ranks", rank=rank, world_size=2)
    seen = {"lightning": fit(loader, folder)}
    for step in (2, 4):
        seen[f"from {step}"] = fit(
            tfshard.torch.Loader(data, **AUGMENTED), folder / "again", folder / f"step={step}.ckpt"
        )
    accelerator = accelerate.Accelerator(cpu=True)
    assert accelerator.num_processes == 2
    loader = accelerator.prepare(tfshard.torch.Loader(data, **AUGMENTED, device=accelerator.device))
    accelerator.register_for_checkpointing(loader)
    seen["accelerate"] = [batch["keys"] for batch in loader]
    accelerator.save_state(folder / "accelerate")
    accelerator.wait_for_everyone()
    loader.set_epoch(7)
    accelerator.load_state(folder / "accelerate")
    seen["accelerate"] += [batch["keys"] for batch in loader]
    (folder / f"{rank}.json").write_text(json.dumps(seen))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(main, (sys.argv[1], Path(sys.argv[2])), 2, start_method="fork")
