"""JUnit XML: a test suite for each file, and a failed test for each finding."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tf_lint.finding import Finding
from tf_lint.report.escaping import printable
from tf_lint.report.places import display_path, explanation, point_of


def render_junit(findings: Sequence[Finding]) -> str:
    root = Element("testsuites", _counts("tf-lint", len(findings)))
    for filename, group in groupby(findings, key=lambda finding: finding.filename):
        path, in_file = printable(display_path(filename)), list(group)
        suite = SubElement(root, "testsuite", _counts(path, len(in_file)))
        for finding in in_file:
            name = f"{finding.code} {finding.name} at {point_of(finding)}"
            case = SubElement(suite, "testcase", name=name, classname=path, file=path)
            failure = SubElement(case, "failure", message=printable(finding.message), type=finding.code)
            failure.text = explanation(finding)
    if not findings:  # some readers take a report with no tests for a failure
        suite = SubElement(root, "testsuite", _counts("tf-lint", 0))
        SubElement(suite, "testcase", name="no findings", classname="tf-lint")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _counts(name: str, failures: int) -> dict[str, str]:
    return {"name": name, "tests": str(max(failures, 1)), "failures": str(failures), "errors": "0"}
