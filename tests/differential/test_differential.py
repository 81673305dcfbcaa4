"""The differential tester in `benchmarks/differential`: a seeded slice of it, and that it can fail."""

from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from benchmarks.differential import linting
from benchmarks.differential.__main__ import main
from benchmarks.differential.campaign import Trial, examples, targets_hold
from benchmarks.differential.flags import Condition
from benchmarks.differential.hops import GATES, HOPS
from benchmarks.differential.idioms import IDIOMS, NOTHING, PLAINEST_MISTAKE
from benchmarks.differential.judging import Disagreement, Judge, Kind, Verdict
from benchmarks.differential.oracle import Oracle
from benchmarks.differential.parts import Idiom
from benchmarks.differential.program import Program, write
from benchmarks.differential.recipe import Layer, Recipe, draw
from benchmarks.differential.shrinking import shrink
from benchmarks.differential.tracers import DRIVERS, LOOP, ONCE, TRACERS, UNTRACED
from tf_lint.rules import all_rules

SLICE = range(50)

IDIOM = {idiom.name: idiom for idiom in IDIOMS}
WRAPPER = {wrapper.name: wrapper for wrapper in (*HOPS, *GATES, *TRACERS, *DRIVERS)}
MISTAKE = Recipe(PLAINEST_MISTAKE)


@pytest.fixture(scope="module")
def oracle():
    with closing(Oracle()) as oracle:
        yield oracle


def layers(*names):
    return tuple(Layer(WRAPPER[name]) for name in names)


def found(judge, recipe):
    return [(each.kind, each.code) for each in judge.verdict(recipe).disagreements]


def saying_the_same_as_of(recipe):
    findings = linting.lint(write(recipe))
    assert findings
    return lambda program: findings


def editing(old, new):
    def fix(program, unsafe):
        assert old in program.files["main.py"]
        return replace(program, files={"main.py": program.files["main.py"].replace(old, new)})

    return fix


@pytest.mark.slow
def test_the_linter_and_tensorflow_agree_on_the_slice(oracle):
    verdicts = {seed: Judge(oracle).verdict(draw(seed)) for seed in SLICE}
    disagreements = {
        seed: "; ".join(f"{each.kind.value} {each.code}" for each in verdict.disagreements)
        for seed, verdict in verdicts.items()
        if verdict.disagreements
    }
    assert not disagreements, "`python -m benchmarks.differential --seed N --count 1` shows one"
    assert {verdict.fails for verdict in verdicts.values()} == {False, True}


def test_each_rule_that_predicts_an_exception_has_a_failing_idiom_and_a_look_alike():
    predicting = {code for code, rule in all_rules().items() if rule.raises}
    assert predicting <= {idiom.code for idiom in IDIOMS if idiom.raises}
    assert predicting <= {idiom.code for idiom in IDIOMS if not idiom.raises and not idiom.shows}


@pytest.mark.slow
@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.name)
def test_an_idiom_does_what_it_says(oracle, idiom):
    recipe = Recipe(idiom, tracer=Layer(WRAPPER[idiom.tracer]), driver=Layer(LOOP if idiom.shows else ONCE))
    (run,) = oracle.runs(write(recipe)).values()
    assert set(run.exceptions) & set(idiom.raises) if idiom.raises else not run.exceptions, run
    assert run.shows == bool(idiom.shows)


def test_an_error_on_a_clean_program_is_a_false_alarm(oracle):
    judge = Judge(oracle, lint=saying_the_same_as_of(MISTAKE))
    assert found(judge, MISTAKE) == []
    assert found(judge, Recipe(NOTHING)) == [(Kind.FALSE_ALARM, "TF501")]


def test_a_finding_that_predicts_another_exception_is_not_borne_out(oracle):
    judge = Judge(oracle, lint=saying_the_same_as_of(Recipe(IDIOM["new-variable"])))
    assert found(judge, MISTAKE) == [(Kind.STRAY_ALARM, "TF201")]


def test_a_silent_mistake_excuses_an_error_only_if_the_run_shows_it(oracle):
    traced = Recipe(IDIOM["python-counter"], driver=Layer(LOOP))
    judge = Judge(oracle, lint=saying_the_same_as_of(traced))
    assert found(judge, traced) == []
    assert found(judge, replace(traced, tracer=Layer(UNTRACED))) == [(Kind.FALSE_ALARM, "TF102")]


def test_a_failure_for_one_value_of_a_flag_is_a_miss(oracle):
    judge = Judge(oracle, lint=lambda program: [])
    reachable = replace(MISTAKE, guard=Condition("FAST", True))
    unreachable = replace(reachable, hops=(Layer(WRAPPER["on-self"], Condition("FAST", False, "none")),))
    assert found(judge, reachable) == [(Kind.MISS, "AttributeError")]
    assert found(judge, unreachable) == []


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("return x.numpy()", [(Kind.BREAKING_FIX, "TF603")]),
        ("return 2.0 * x", [(Kind.CHANGING_FIX, "TF603")]),
        ("return 1.0 * x", []),
    ],
)
def test_a_fixed_program_is_run(oracle, new, expected):
    recipe = Recipe(NOTHING, tracer=Layer(WRAPPER["old-option"]))
    assert found(Judge(oracle, fix=editing("return x", new)), recipe) == expected


def test_fixes_come_from_the_linter_and_unsafe_ones_only_on_request():
    program = write(Recipe(NOTHING, hops=layers("module"), tracer=Layer(WRAPPER["old-option"])))
    assert "reduce_retracing" in linting.fix(program, False).files["main.py"]
    program = write(Recipe(IDIOM["print"], driver=Layer(LOOP)))
    assert linting.fix(program, False) == program != linting.fix(program, True)


@pytest.mark.parametrize(
    ("body", "exception"), [("return undefined", "NameError"), ("os._exit(1)", "ProcessDied")]
)
def test_a_failure_that_no_part_declares_is_the_generators_fault(oracle, body, exception):
    recipe = Recipe(Idiom("faulty", "TF501", body, raises=("TypeError",)))
    assert found(Judge(oracle), recipe) == [(Kind.GENERATOR_FAULT, exception)]
    assert found(Judge(oracle), Recipe(Idiom("next", "TF501", f"return x  # after {exception}"))) == []


def test_only_flags_that_were_read_are_varied(oracle):
    text = 'import os\nresults = [float(os.environ.get("B")) if os.environ.get("A") == "1" else 1.0]\n'
    runs = oracle.runs(Program({"main.py": text}, ("A", "B")))
    assert [run.results for run in runs.values()] == [[[1.0]], [[1.0]], [[0.0]], [[1.0]]]
    assert runs["A=0 B=0"] is runs["A=0 B=1"]


def test_shrinking_keeps_only_what_matters_and_equal_results_are_grouped(oracle):
    def blind_to_partials(program):
        return [] if "partial" in str(program) else linting.lint(program)

    judge = Judge(oracle, lint=blind_to_partials)
    first = Recipe(
        IDIOM["math-function"], Condition("DEBUG", False, "item"), layers("method", "partial", "module")
    )
    second = Recipe(
        IDIOM["assert-tensor"], None, layers("partial", "closure"), *layers("signature", "epochs")
    )
    trials = []
    for seed, recipe in enumerate([first, second]):
        verdict = judge.verdict(recipe)
        trials.append(Trial(seed, verdict, [shrink(judge, recipe, *verdict.disagreements)]))
    headings = [line for line in examples(trials).splitlines() if line.startswith("===")]
    assert headings == ["=== 2 x miss, AttributeError: numpy-method < partial < decorator < once"]


@pytest.mark.parametrize(
    ("kind", "count", "holds"),
    [(Kind.MISS, 1, True), (Kind.MISS, 2, False), (Kind.STRAY_ALARM, 2, True)]
    + [(kind, 1, False) for kind in Kind if kind not in (Kind.MISS, Kind.STRAY_ALARM)],
)
def test_the_targets(kind, count, holds):
    caught = Verdict(MISTAKE, True, False, False, ())
    other = replace(caught, disagreements=(Disagreement(kind, "", ""),))
    assert targets_hold([other] * count + [caught] * (20 - count)) == holds


def test_the_command_shows_a_seeds_program():
    result = CliRunner().invoke(main, ["--seed", "7", "--show"])
    assert (result.exit_code, result.output) == (0, f"# seed 7: {draw(7)}\n{write(draw(7))}\n")


def test_a_finding_in_a_module_is_true_only_if_some_caller_bears_it_out(oracle):
    hops = (*layers("module"), Layer(WRAPPER["if"], Condition("FAST", False)))
    unreached = Recipe(IDIOM["tf1-name"], Condition("FAST", True), hops)
    assert [finding.code for finding in linting.lint(write(unreached))] == ["TF503"]
    assert found(Judge(oracle), unreached) == []
    judge = Judge(oracle, lint=saying_the_same_as_of(unreached))
    assert found(judge, replace(unreached, idiom=NOTHING)) == [(Kind.FALSE_ALARM, "TF503")]
