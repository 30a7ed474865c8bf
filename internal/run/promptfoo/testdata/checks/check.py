def get_assert(output, context):
    return "Tokyo" in output and context["vars"]["country"] == "Japan"
