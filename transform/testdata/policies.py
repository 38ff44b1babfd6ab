"""Prints, as JSON, what torchvision's policies and RandomErasing draw for an image of 200x100 pixels."""

import json
import sys

import torch
from torchvision.transforms import v2

IMAGE = torch.zeros(3, 100, 200, dtype=torch.uint8)
NAMES = {"Color": "saturation", "Contrast": "adjust-contrast"}


def operations(policy: v2.Transform) -> list[dict[str, object]]:
    """The operations of one draw, with their amounts as the steps of those names take them."""
    drawn: list[dict[str, object]] = []

    def note(image: torch.Tensor, name: str, amount: float, **_: object) -> torch.Tensor:
        amount += name in ("Brightness", "Color", "Contrast", "Sharpness")
        ours = NAMES.get(name, name.lower()[:-1] + "-" + name.lower()[-1] if name[-1] in "XY" else name.lower())
        drawn.append({"name": ours, "amount": amount * (255 if name == "Solarize" else 1)})
        return image

    policy._apply_image_or_video_transform = note
    policy(IMAGE)
    return drawn


def main() -> None:
    torch.manual_seed(1)
    count, erase = int(sys.argv[1]), v2.RandomErasing()
    policies = {"trivial": v2.TrivialAugmentWide(), "rand": v2.RandAugment(), "auto": v2.AutoAugment()}
    print(json.dumps({
        "policies": {name: [operations(policy) for _ in range(count)] for name, policy in policies.items()},
        "erased": [[part[key] for key in "jiwh"] for part in (erase.make_params([IMAGE]) for _ in range(count))],
    }))


if __name__ == "__main__":
    main()
