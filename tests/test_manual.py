import re
from pathlib import Path

import pytest

from tf_lint.analysis.limits import SkipReason
from tf_lint.rules import OFF_BY_DEFAULT

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/README.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([\w./-]*)(?:#([\w-]+))?[)"]', prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_usage_lists_every_kind_of_skip():
    usage = prose(ROOT / "docs/usage.md")
    assert [reason.kind for reason in SkipReason if f"`{reason.kind}`" not in usage] == []


def test_configuration_lists_the_rules_that_are_off_by_default():
    assert set(re.findall(r"(?m)^\| \[(TF\d+)\]", prose(ROOT / "docs/configuration.md"))) == OFF_BY_DEFAULT
