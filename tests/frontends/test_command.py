import os
import signal
import subprocess
import sys

import pytest

import tf_lint
from tests.frontends.project import CALLER, HELPER, PRINTING, SCRIPTS, TWO_MISTAKES, heed_ctrl_c
from tf_lint.rules import all_rules


def test_a_clean_project_exits_0(project):
    project.write("train.py", "import tensorflow as tf\n")
    result = project.run()
    assert (result.returncode, result.stdout, result.stderr) == (0, "No findings in 1 file.\n", "")


def test_findings_exit_1_unless_exit_zero(project):
    project.write("train.py", PRINTING)
    assert project.run().returncode == 1
    assert project.run("--exit-zero").returncode == 0


def test_check_is_the_default_command(project):
    project.write("train.py", PRINTING)
    as_module = project.execute(sys.executable, "-m", "tf_lint", "train.py")
    assert project.run("check", ".").stdout == project.run().stdout == as_module.stdout


def test_no_files_is_a_warning(project):
    result = project.run("--output-format", "json")
    assert (result.returncode, result.stdout) == (0, "[]\n")
    assert "no Python files" in result.stderr


def test_findings_are_sorted_and_each_file_is_checked_once(project):
    for name in ("b.py", "a/z.py", "a.py"):
        project.write(name, PRINTING)
    (project.root / "0_link.py").symlink_to("b.py")
    assert project.findings("b.py", ".", "a") == ["a/z.py:6:5 TF101", "a.py:6:5 TF101", "b.py:6:5 TF101"]


def test_standard_input(project):
    assert project.findings("-", stdin=PRINTING) == ["-:6:5 TF101"]


def test_standard_input_stands_in_for_the_named_file(project):
    project.write("app/helper.py", HELPER)
    project.write("app/train.py", "saved = 'earlier'\n")
    result = project.run("--stdin-filename", "app/train.py", stdin=CALLER)
    assert result.stdout.startswith("app/train.py:7:12: TF101")
    assert "return report(x)" in result.stdout


@pytest.mark.parametrize(
    ("flags", "codes"),
    [
        (["--select", "TF104"], ["TF104"]),
        (["--ignore", "TF104"], ["TF101"]),
        (["--select", "TF101", "--extend-select", "TF104, TF2"], ["TF101", "TF104"]),
    ],
)
def test_selection(project, flags, codes):
    project.write("train.py", TWO_MISTAKES)
    assert project.codes(*flags) == codes


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["--selct", "TF101"], "--select"),
        (["--select", ""], "it is empty"),
        (["--select", " ,", "--exit-zero"], "it is empty"),
        (["--select", "tf101"], "did you mean `TF101`?"),
        (["--ignore", "python-print", "--exit-zero"], "did you mean `TF101`?"),
        (["--output-format", "jsno"], "did you mean `json`?"),
        (["--per-file-ignores", "TF101"], "PATTERN:CODE"),
        (["--keras-version", "4"], "2 or 3"),
        (["--config", "missing.toml"], "does not exist"),
        (["--diff", "--add-noqa"], "cannot be used together"),
        (["--show-traced", "--fix"], "cannot be used together"),
        (["--show-skipped", "--show-traced"], "cannot be used together"),
        (["--show-skipped", "--output-format", "sarif"], "prints text or JSON"),
        (["--statistics", "--output-format", "sarif"], "text or JSON"),
        (["-", "other.py"], "standard input"),
        (["verfy", "train.py"], "did you mean `verify`?"),
        (["rule", "TF1O1"], "did you mean `TF101`?"),
        (["rule", "TF4"], "give a whole code, such as `TF401`"),
    ],
)
def test_a_mistyped_command_line_exits_2_with_a_hint(project, arguments, hint):
    result = project.run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert hint in result.stderr


def test_version(project):
    assert project.run("--version").stdout == f"tf-lint {tf_lint.__version__}\n"


def test_help_has_examples_commands_and_flags(project):
    text = project.run("--help").stdout
    assert all(word in text for word in ("Examples:", "rule", "verify", "bench", "--select", "--fix"))


def test_rule_lists_every_rule(project):
    listed = [line.split()[:2] for line in project.run("rule").stdout.splitlines()]
    assert listed == [[code, rule.name] for code, rule in all_rules().items()]


@pytest.mark.parametrize("word", ["TF101", "python-print"])
def test_rule_prints_a_page(project, word):
    assert project.run("rule", word).stdout.strip() == all_rules()["TF101"].markdown().strip()


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("tf-lint ru", "plain,rule"),
        ("tf-lint --show", "plain,--show-traced"),
        ("tf-lint src/", "file,src/"),
        ("tf-lint --select TF101,TF30", "plain,TF101,TF301"),
        ("tf-lint src --output-format sa", "plain,sarif"),
        ("tf-lint rule TF10", "plain,TF104"),
    ],
)
def test_shell_completion(project, line, offer):
    request = {"_TF_LINT_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert offer in project.run(env=request).stdout.splitlines()


def test_statistics(project):
    project.write("a.py", TWO_MISTAKES)
    project.write("b.py", PRINTING)
    rows = [line.split()[:3] for line in project.run("--statistics", "--quiet").stdout.splitlines()]
    assert rows == [["2", "TF101", "python-print"], ["1", "TF104", "frozen-host-value"]]
    assert project.json("--statistics")[0] == {
        "code": "TF101",
        "name": "python-print",
        "count": 2,
        "fixable_count": 2,
    }


def test_show_traced_lists_graph_code_and_why(project):
    project.write("train.py", CALLER + "\n\ndef eager():\n    return 1\n")
    project.write("helper.py", HELPER)
    project.run()  # a cached report without the list must not be taken for an empty list
    functions = project.json("--show-traced")
    assert [(f["name"], f["location"]["row"]) for f in functions] == [("report", 4), ("step", 6)]
    assert "step" in functions[0]["reason"]
    result = project.run("--show-traced")
    assert result.returncode == 0
    assert result.stdout.startswith("helper.py:4:")
    assert result.stdout.endswith("Graph code: 2 functions, from 2 files.\n")


def test_unwalked_graph_code_is_counted_in_the_summary_and_listed(project):
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(x)\n" for n in range(30))
    recursion = "def again():\n    again()\n"
    project.write("deep.py", f"import tensorflow as tf\n{recursion}{chain}tf.function(f0)(tf.ones([1]))\n")
    for _ in ("afresh", "from the cache"):
        assert project.run().stdout.splitlines() == [
            "No findings in 1 file.",
            "Graph code was left unwalked at 1 place: `--show-skipped` says where and why.",
        ]
    assert project.run("--output-format=json").stderr.startswith("Graph code was left unwalked at 1 place")
    result = project.run("--show-skipped")
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "deep.py:3:5: `again`: it recurses, with arguments like those that it has",
        "deep.py:51:12: `f24`, in graph code: the calls are nested too deeply",
        "Skipped: 2 places, from 1 file.",
    ]
    listed = [
        (item["kind"], item["in_graph"], item["location"]["row"]) for item in project.json("--show-skipped")
    ]
    assert listed == [("recursion", False, 3), ("call-depth", True, 51)]


def test_show_traced_says_what_it_could_not_read(project):
    project.write("broken.py", "def (")
    result = project.run("--show-traced")
    assert result.returncode == 1
    assert "broken.py:1:5: TF001" in result.stderr


def test_output_file(project):
    project.write("train.py", PRINTING)
    result = project.run("-o", "reports/lint.txt", env={"FORCE_COLOR": "1"})
    assert (result.returncode, result.stdout) == (1, "")
    assert project.read("reports/lint.txt") == project.run().stdout


def test_an_output_file_that_cannot_be_written_exits_2(project):
    project.write("train.py", PRINTING)
    result = project.run("-o", "train.py/report.txt")
    assert result.returncode == 2
    assert "cannot write train.py/report.txt" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--output-format", "json"], ["rule"], ["--help"]])
def test_a_closed_pipe_is_quiet(project, arguments):
    project.write("train.py", PRINTING)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [SCRIPTS / "tf-lint", *arguments],
        cwd=project.root,
        env=project.environment(),
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("descriptor", "arguments", "code", "complaint"),
    [(0, ["-"], 2, ["Error: standard input is closed"]), (1, [], 1, []), (2, ["--diff"], 0, [])],
    ids=["stdin", "stdout", "stderr"],
)
def test_a_closed_stream_is_no_fault(project, descriptor, arguments, code, complaint):
    project.write("train.py", PRINTING)
    result = project.run(*arguments, preexec_fn=lambda: os.close(descriptor))
    assert (result.returncode, result.stdout, result.stderr.splitlines()[-1:]) == (code, "", complaint)


def test_ctrl_c_is_quiet(project):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [SCRIPTS / "tf-lint", "-"], cwd=project.root, preexec_fn=heed_ctrl_c, **pipes
    ) as process:
        process.stdin.write(b"#\n" * 2**20)  # more than a pipe holds, so the command is reading by now
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout, stderr.strip()) == (130, b"", b"")


def test_a_fault_outside_any_file_exits_2_in_one_line(project):
    project.write("train.py", PRINTING)
    result = project.run_after(
        "import tf_lint.report.formats as formats; formats.render = None", "--exit-zero"
    )
    assert result.returncode == 2
    assert result.stderr.startswith("error: internal error in check_run.py:")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(("text", "needs_libcst"), [("import json\n", False), (PRINTING, True)])
def test_heavy_modules_load_only_when_needed(project, text, needs_libcst):
    def loaded():
        watch = (
            "import atexit, sys; old = {*sys.modules}; atexit.register(lambda: print(*{*sys.modules} - old))"
        )
        result = project.run_after(watch)
        return {"libcst", "tensorflow", "numpy", "rich", "multiprocessing", rules} & {*result.stdout.split()}

    rules = "tf_lint.rules.base"
    project.write("train.py", text)
    assert loaded() == ({"libcst", rules} if needs_libcst else {rules})
    assert loaded() == set(), "the second run is cached"


def test_linting_never_runs_the_code(project):
    project.write("train.py", CALLER + "open('ran', 'w')\n")
    project.write("helper.py", HELPER + "open('ran', 'w')\n")
    assert project.codes() == ["TF101"]
    assert not (project.root / "ran").exists()
