"""A check returns a boolean, or asserts."""


def is_urgent(output: str) -> bool:
    return "urgent" in output
