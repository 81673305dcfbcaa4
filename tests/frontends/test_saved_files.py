"""Files as people save them, and files that Python itself would refuse."""

import os
import resource

from tests.frontends.project import PRINTING

ACCENTED = PRINTING.replace("print(x)", "s = 'é'; print(x)")
SAVED = {
    "crlf": ACCENTED.replace("\n", "\r\n").encode(),
    "cr": ACCENTED.replace("\n", "\r").encode(),
    "mixed": ACCENTED.replace("\n", "\r\n", 2).replace("(x):\n", "(x):\r").encode(),
    "bom": ACCENTED.encode("utf-8-sig"),
    "latin_1": ("# -*- coding: latin-1 -*- é\n" + ACCENTED.replace("\n\n", "\n", 1)).encode("latin-1"),
    "latin_1_cr": ("# coding=cp1252\n" + ACCENTED.replace("\n\n", "\n", 1))
    .replace("\n", "\r")
    .encode("cp1252"),
    "tabs": ACCENTED.replace("    ", "\t\t\t\t").encode(),
    "form_feeds": ACCENTED.replace("\n\n\n@", "\n\f\n\n\f@").encode(),
    "separators_in_a_comment": ACCENTED.replace("as tf", "as tf  # \u2028 \x85 \x1c").encode(),
    "no_final_newline": ACCENTED.rstrip().encode(),
    "newer_syntax": (
        ACCENTED + 'type Pair[T] = tuple[T, T]\nname = f"{"a"}"\ngreeting = t"{name}"\n'
    ).encode(),
    "with spaces and 日本語/é": ACCENTED.encode(),
}
REFUSED = {
    "utf16": (PRINTING.encode("utf-16"), 1, "save it as UTF-8"),
    "utf16_unmarked": (PRINTING.encode("utf-16-le"), 1, "save it as UTF-8"),
    "utf32": (PRINTING.encode("utf-32"), 1, "save it as UTF-8"),
    "undeclared_latin_1": (ACCENTED.encode("latin-1"), 6, "save it as UTF-8"),
    "unknown_coding": (b"# coding: klingon\n", 1, "klingon"),
    "not_a_text_coding": (b"# coding: hex\n", 1, "not a text encoding"),
    "python2": (PRINTING.replace("print(x)", "print 'x'").encode(), 6, "Python 2"),
    "python2_raise": (b"import os\nraise ValueError, 'no'\n", 2, "Python 2"),
    "conflict": (
        (PRINTING + "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> b\n").encode(),
        8,
        "merge-conflict",
    ),
    "unclosed": (PRINTING.replace("print(x)", "print(x").encode(), 6, "was never closed"),
    "indentation": (PRINTING.replace("    return", "  return").encode(), 7, "unindent"),
    "no_tensorflow": (b"import os\nx = = 1\n", 2, "syntax error"),
    "error_after_newer_syntax": (b"type A = int\na = 1\nb = 2\nc = = 3\n", 4, "syntax error"),
    "beyond_libcst": ((PRINTING + "(a): int = 1\n").encode(), None, "valid Python, but LibCST"),
    "too_large": (PRINTING.encode() + b"#" * 4_000_000, 1, "4,000,000 characters"),
    "too_deep": (PRINTING.encode() + b"x = " + b"[" * 100_000 + b"]" * 100_000, 1, "200 levels"),
    "too_long": (PRINTING.encode() + b"x = " + b"a or " * 100_000 + b"a", 8, "3,000 operators"),
    "too_many_branches": (
        PRINTING.encode() + b"if a: pass\n" + b"elif a: pass\n" * 50_000,
        3009,
        "3,000 `elif`",
    ),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def test_every_way_of_saving_gives_the_same_finding(project):
    for name, data in SAVED.items():
        project.write(f"{name}.py", data)
    findings = project.json()
    assert sorted(map(project.brief, findings)) == sorted(f"{name}.py:6:14 TF101" for name in SAVED)
    assert len({finding["message"] for finding in findings}) == 1


def test_a_fix_keeps_every_other_byte(project):
    # cp932 has two spellings of this character, and Python writes only the other one.
    saved = {**SAVED, "cp932": b"# coding: cp932\n# \x87\x90\n" + PRINTING.encode()}
    for name, data in saved.items():
        project.write(f"{name}.py", data)
    assert project.run("--fix", "--unsafe-fixes").returncode == 0
    for name, data in saved.items():
        assert (project.root / f"{name}.py").read_bytes() == data.replace(b"print(", b"tf.print("), name


def test_each_refused_file_gets_one_finding_that_names_the_cause(project):
    project.write("good.py", PRINTING)
    for name, (data, _, _) in REFUSED.items():
        project.write(f"{name}.py", data)
    findings = project.json("--select", "TF101", preexec_fn=cap_memory, timeout=120)
    by_name = {os.path.basename(finding["filename"]).removesuffix(".py"): finding for finding in findings}
    assert len(findings) == len(REFUSED) + 1
    assert by_name["good"]["code"] == "TF101"
    for name, (_, row, cause) in REFUSED.items():
        assert (by_name[name]["code"], cause in by_name[name]["message"]) == ("TF001", True), by_name[name]
        assert row in (None, by_name[name]["location"]["row"]), by_name[name]
    assert project.run(timeout=120).stdout.count(": TF001 ") == len(REFUSED), "excerpts cope with them too"


def test_code_just_inside_the_limits_is_checked(project):
    bodies = {
        "sum": "y = " + "x + " * 2990 + "x",
        "either": "y = " + "x or " * 2990 + "x",
        "calls": "y = x" + ".f()" * 1490,
        "nested": "y = " + "[" * 199 + "]" * 199,
        "strings": "y = (" + "'a' " * 2990 + ")",
        "branches": "if a: pass" + "\n    elif a: pass" * 2990,
        "table": "y = [" + "-1.5, " * 20_000 + "]",
        "power": "y = 9 ** 9 ** 9 ** 9; z = 'a' * 9 ** 12; w = 1 << 9 ** 12",
    }
    for name, body in bodies.items():
        project.write(f"{name}.py", PRINTING.replace("    return", f"    {body}\n    return"))
    assert project.findings(preexec_fn=cap_memory, timeout=120) == [
        f"{n}.py:6:5 TF101" for n in sorted(bodies)
    ]


def test_import_cycles_and_exponential_call_graphs_end(project):
    doubling = "".join(f"def f{n}(x):\n    return f{n + 1}(x) + f{n + 1}(x)\n" for n in range(60))
    project.write("a.py", "from b import *\n" + PRINTING.replace("x * 2", "f0(x)"))
    project.write("b.py", "from a import *\n" + doubling)
    assert project.findings(preexec_fn=cap_memory, timeout=120) == ["a.py:7:5 TF101"]


def test_the_c_locale(project):
    project.write("données/é.py", ACCENTED)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.run(env={"LC_ALL": "C"}).stdout == project.run().stdout
    assert project.findings(env=ascii_only) == ["données/é.py:6:14 TF101"]
    assert ":6:14: TF101" in project.run(env=ascii_only).stdout


def test_a_fault_in_one_file_costs_that_file_alone(project):
    project.write("a.py", PRINTING)
    project.write("b.py", PRINTING)
    sabotage = """
        from tf_lint.inspection import Inspector
        inspect = Inspector.inspect
        def faulty(self, path, *rest, **named):
            return 1 / 0 if path.name == "a.py" else inspect(self, path, *rest, **named)
        Inspector.inspect = faulty
    """
    lines = project.run_after(sabotage, "--output-format", "concise").stdout.splitlines()
    assert lines[0].startswith("a.py:1:1: TF001 file not checked: internal error in ")
    assert lines[0].endswith("ZeroDivisionError: division by zero")
    assert lines[1].startswith("b.py:6:5: TF101")
    assert project.codes() == ["TF101", "TF101"], "the fault was not cached"
