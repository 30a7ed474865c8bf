import json
import os
import sys
import urllib.request

with urllib.request.urlopen(os.environ["MODEL_URL"] + "/ask", sys.argv[1].encode()) as reply:
    print(json.load(reply)["answer"])
