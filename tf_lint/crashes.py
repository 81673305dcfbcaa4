"""Describing a fault of our own."""

import os


def describe_crash(error: BaseException) -> str:
    """One line in place of a traceback, with the place that a bug report needs."""
    place = ""
    entry = error.__traceback__
    while entry:
        filename = entry.tb_frame.f_code.co_filename
        place = f" in {os.path.basename(filename)}:{entry.tb_lineno}"
        entry = entry.tb_next
    return f"internal error{place}: {type(error).__name__}: {error}".removesuffix(": ")
