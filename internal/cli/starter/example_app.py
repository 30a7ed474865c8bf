"""A stand-in for your application."""


def triage(text: str, tier: str = "basic") -> str:
    """Call your model here. The function may be async, and what it prints goes to the run's log."""
    team = "billing" if "charged" in text else "delivery"
    return f"{team}, urgent" if tier == "gold" else team
