"""Trains SentencePiece models in a folder, and prints how each splits some texts."""

import json
import random
import sys
import unicodedata
from pathlib import Path
from typing import Any

import sentencepiece

SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "bytes": {"byte_fallback": True, "vocab_size": 500},
    "user-defined": {"user_defined_symbols": ["<sep>", "an", "ﬁ"], "control_symbols": ["<mask>"]},
    "verbatim": {"normalization_rule_name": "identity", "add_dummy_prefix": False, "remove_extra_whitespaces": False},
    "all-spaces": {"remove_extra_whitespaces": False},
    "folded": {"normalization_rule_name": "nmt_nfkc_cf", "split_by_whitespace": False},
    "suffix": {"treat_whitespace_as_suffix": True},
}
COMMON = ["an", "na", "the", "st", "ra", "o", "e", "é", "ß", "Ka", "ми", "р", "日本", "語", "𠮷", "0", "00", "1", ","]
SPACES = [" ", "  ", "\t", "\u3000", "\u200b", "▁"]
RARE = [*SPACES, "ﬁ", "Ａ", "½", "¨", "ｶﾞ", "😀", "zz", "<sep>", "<s>", "<mask>", "\x01"]


def sentence(rng: random.Random, parts: list[str]) -> str:
    words = ("".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 8)))
    return unicodedata.normalize("NFC", " ".join(words))


def train(prefix: Path, corpus: list[str], settings: dict[str, Any]) -> str:
    defaults = {"vocab_size": 200, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(corpus), model_prefix=prefix, **defaults | settings)
    return f"{prefix}.model"


def main(folder: Path) -> None:
    rng = random.Random(1)
    corpus = [sentence(rng, COMMON) for _ in range(500)]
    texts = ["", *RARE, *(sentence(rng, parts) for parts in [COMMON, COMMON + RARE] * 300)]
    train(folder / "word", corpus, {"model_type": "word"})
    models = []
    for kind in ["unigram", "bpe", "char"]:
        for name, settings in SETTINGS.items():
            path = train(folder / f"{kind}-{name}", corpus, {"model_type": kind, "unk_surface": "<unk>"} | settings)
            model = sentencepiece.SentencePieceProcessor(model_file=path)
            ids = model.encode(texts)
            decoded = [model.decode(row) for row in ids]
            models.append({"path": path, "pieces": len(model), "ids": ids, "decoded": decoded})
    json.dump({"texts": texts, "models": models}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
