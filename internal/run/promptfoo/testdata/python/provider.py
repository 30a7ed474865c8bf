import json
import os
import urllib.request


def call_api(prompt, options, context):
    with urllib.request.urlopen(os.environ["MODEL_URL"] + "/ask", prompt.encode()) as reply:
        return {"output": json.load(reply)["answer"]}
