"""Words that the verdicts, the reports and the pytest plugin share."""


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
