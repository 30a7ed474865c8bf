"""A camping shop's help desk: it retrieves passages, and answers from them.

python3 app.py "How much is express shipping?"
"""

import json
import sys
from pathlib import Path

import chat
import retrieval
import stand_in


def answer(messages: list[dict[str, str]], model: str = "") -> dict[str, object]:
    """Return the answer as "output", and the retrieved passages as "context"."""
    instructions, question = (message["content"] for message in messages)
    passages = retrieval.search(question)
    if model:
        output = chat.write_answer(model, instructions, question, passages)
    else:
        output = stand_in.write_answer(instructions, question, passages)
    return {"output": output, "context": passages}


if __name__ == "__main__":
    prompt = (Path(__file__).parent / "prompt.txt").read_text(encoding="utf-8")
    print(json.dumps(answer([{"role": "system", "content": prompt}, {"role": "user", "content": " ".join(sys.argv[1:])}])))
