"""Cells that several tests run, and a short form of what is said about them."""

import re

PRINTING = "@tf.function\ndef step(x):\n    print(x)\n    return x * 2"
SCALE = "@tf.function\ndef scale(x, by):\n    return x * by"
HELPER = "def helper(x):\n    return x + 1"
EDITED_HELPER = "def helper(x):\n    return x + 2"
STEP = "@tf.function\ndef step(x):\n    return helper(x)"


def headings(said):
    """The first line of each message. A finding's ends with its code."""
    lines = [line for line in said.splitlines() if line[:1].strip()]
    return [re.sub(r"(?<=: TF\d{3}) .*", "", line) for line in lines]
