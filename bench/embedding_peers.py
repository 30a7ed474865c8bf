"""Time the local models in onnxruntime and sentence-transformers for the benchmark, which starts this.

    pip install onnxruntime onnx sentence-transformers

Each line in and out is JSON. The first request is {"part", "inputs"}, where the inputs are texts
for the part "embedding" and pairs for "contradiction". Its reply names the peers, PyTorch or
onnxruntime in float32 first. Each later request is {"peer", "threads"}, and its reply is
{"results", "nanoseconds"}, with a vector or the probabilities for each input.

Only tokenising, the model and pooling are on the clock. Cutting long texts into
windows, sorting and batching them, and adding up their vectors are not.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ONNX_EMBEDDER = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
CLASSIFIER = "cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"
WINDOW_TOKENS = 254  # the embedder's limit, less [CLS] and [SEP]
BATCH_TOKENS = (1, 128, 512)  # the limits on a batch that are tried; larger ones lose more to padding than they gain

# A runner returns a NumPy array with a row for each input of one batch.
Runner = Callable[[list[Any]], Any]
# A peer makes a runner for a number of threads.
Peer = Callable[[int], Runner]


@dataclass
class Item:
    """What the model reads at once: a pair, or a window of a text."""

    owner: int  # the index of its input
    content: Any
    tokens: int


def download(model: tuple[str, str], name: str) -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download(model[0], name, revision=model[1])


def load_tokenizer(model: tuple[str, str]) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(download(model, "tokenizer.json"))


def onnxruntime_peers(
    plain: Path, width: int, folder: Path, tokenizer: Any, finish: Callable[[Any, Any], Any]
) -> dict[str, Peer]:
    """Run a model as it is, fused by the optimiser for transformers, and then quantised.

    width is the model's hidden size. finish turns the model's first output and the attention mask into rows.
    """
    import numpy as np
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers import optimizer

    onnxruntime.disable_telemetry_events()
    fused, int8 = folder / "fused.onnx", folder / "int8.onnx"
    optimizer.optimize_model(str(plain), "bert", num_heads=12, hidden_size=width).save_model_to_file(str(fused))
    quantize_dynamic(fused, int8, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})

    def load(path: Path, threads: int) -> Runner:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        names = [given.name for given in session.get_inputs()]

        def run(batch: list[Any]) -> Any:
            encodings = tokenizer.encode_batch_fast(batch)
            ids = np.array([e.ids for e in encodings], np.int64)
            mask = np.array([e.attention_mask for e in encodings], np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            return finish(session.run(None, {name: inputs[name] for name in names})[0], mask)

        return run

    name = f"onnxruntime {version('onnxruntime')}"
    return {name: partial(load, plain), f"{name}, fused": partial(load, fused), f"{name}, int8": partial(load, int8)}


class Embedding:
    def __init__(self, texts: list[str], folder: Path) -> None:
        tokenizer = load_tokenizer(EMBEDDER)
        tokenizer.no_truncation()
        tokenizer.enable_padding()
        self.items = [window for owner, text in enumerate(texts) for window in self.windows(tokenizer, owner, text)]
        model = Path(download(ONNX_EMBEDDER, "onnx/model.onnx"))
        self.peers: dict[str, Peer] = {f"sentence-transformers {version('sentence-transformers')}": self.load_pytorch}
        self.peers |= onnxruntime_peers(model, 384, folder, tokenizer, self.pool)

    @staticmethod
    def windows(tokenizer: Any, owner: int, text: str) -> list[Item]:
        """Cut a text between words where driftstat does."""
        encoding = tokenizer.encode(text, add_special_tokens=False)
        pieces, offsets = encoding.tokens, encoding.offsets
        windows, first, start = [], 0, 0
        while len(pieces) - first > WINDOW_TOKENS:
            last = first + WINDOW_TOKENS
            while pieces[last].startswith("##"):
                last -= 1
            windows.append(Item(owner, text[start : offsets[last][0]], last - first))
            first, start = last, offsets[last][0]
        return [*windows, Item(owner, text[start:], len(pieces) - first)]

    @staticmethod
    def pool(states: Any, mask: Any) -> Any:
        return (mask[:, None, :].astype(states.dtype) @ states)[:, 0]

    @staticmethod
    def load_pytorch(threads: int) -> Runner:
        import torch
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(EMBEDDER[0], revision=EMBEDDER[1], device="cpu")

        def run(batch: list[Any]) -> Any:
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)
            return model.encode(batch, batch_size=len(batch))

        return run

    @staticmethod
    def share(window: Item, vector: Any) -> Any:
        """Weigh a window as driftstat does."""
        return vector * (max(window.tokens, 1) / float(vector @ vector)) ** 0.5


class Contradiction:
    def __init__(self, pairs: list[list[str]], folder: Path) -> None:
        tokenizer = load_tokenizer(CLASSIFIER)  # its file asks for padding, and for truncation at 512 tokens
        self.items = [Item(owner, (a, b), len(tokenizer.encode(a, b))) for owner, (a, b) in enumerate(pairs)]
        self.export(folder / "model.onnx")
        self.peers = onnxruntime_peers(folder / "model.onnx", 768, folder, tokenizer, lambda logits, _: logits)

    @staticmethod
    def export(path: Path) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification

        name, commit = CLASSIFIER
        model = AutoModelForSequenceClassification.from_pretrained(name, revision=commit, attn_implementation="eager")
        ids = torch.tensor([[0, 5, 2, 2, 6, 2], [0, 5, 2, 2, 2, 1]])
        names = ["input_ids", "attention_mask"]
        axes = {name: {0: "batch", 1: "tokens"} for name in names}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            example = ids, (ids != 1).long()
            torch.onnx.export(model, example, str(path), input_names=names, dynamic_axes=axes, dynamo=False)

    @staticmethod
    def share(_: Item, logits: Any) -> Any:
        import numpy as np

        powers = np.exp(logits - logits.max())
        return powers / powers.sum()


def timed(run: Runner, items: list[Item], batch_tokens: int) -> tuple[list[Any], int]:
    """Return a row for each of the items, which are sorted by length, and the nanoseconds taken."""
    batches: list[list[Any]] = []
    for item in items:
        if not batches or (len(batches[-1]) + 1) * item.tokens > batch_tokens:
            batches.append([])
        batches[-1].append(item.content)
    start = time.perf_counter_ns()
    results = [run(batch) for batch in batches]
    took = time.perf_counter_ns() - start
    return [row for rows in results for row in rows], took


def serve(part: Embedding | Contradiction, reply: Callable[[Any], None]) -> None:
    items = sorted(part.items, key=lambda item: item.tokens)

    @cache
    def tune(peer: str, threads: int) -> tuple[Runner, int]:
        run = part.peers[peer](threads)
        run([items[-1].content])  # a first call is slow
        best = min(BATCH_TOKENS, key=lambda tokens: timed(run, items[1::3], tokens)[1])
        print(f"threads {threads}: {peer} is fastest in batches of up to {best} tokens", file=sys.stderr)
        return run, best

    reply(list(part.peers))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        os.environ["TOKENIZERS_PARALLELISM"] = str(request["threads"] > 1)
        run, batch_tokens = tune(request["peer"], request["threads"])
        rows, took = timed(run, items, batch_tokens)
        sums: dict[int, Any] = {}
        for item, row in zip(items, rows, strict=True):
            sums[item.owner] = sums.get(item.owner, 0) + part.share(item, row)
        reply({"results": [sums[owner].tolist() for owner in sorted(sums)], "nanoseconds": took})


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # libraries may print

    def reply(message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    job = json.loads(sys.stdin.buffer.readline())
    missing = [module for module in ("onnxruntime", "onnx", "sentence_transformers") if find_spec(module) is None]
    if missing:
        print("the peers are left out, for lack of", ", ".join(missing), file=sys.stderr)
        reply([])
        return
    with tempfile.TemporaryDirectory() as folder:
        part = Embedding if job["part"] == "embedding" else Contradiction
        serve(part(job["inputs"], Path(folder)), reply)


if __name__ == "__main__":
    main()
