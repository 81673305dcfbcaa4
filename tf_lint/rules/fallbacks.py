"""Code that is there for another version of a library than the one that is checked for."""

from __future__ import annotations

from tf_lint.analysis import naming
from tf_lint.analysis.context import Branch, Context
from tf_lint.analysis.site import Site


def is_fallback(context: Context) -> bool:
    """Whether the code handles what a release may raise, or is behind a test that this one may not pass."""
    return any(
        (branch.is_handler and not branch.handles_an_accident) or _is_for_another_release(branch)
        for branch in context.branches_on_the_way()
    )


def is_behind_a_release_test(context: Context) -> bool:
    """This is stricter than `is_fallback`: the test must be one of TensorFlow's or Keras's version."""
    return any(
        branch.is_for_another_release
        if branch.tests_version
        else any(
            naming.tells_version(name) and naming.names_our_library(name)
            for name in branch.site.mentioned_names()
        )
        for branch in context.branches_on_the_way()
    )


def _is_for_another_release(branch: Branch) -> bool:
    if branch.tests_version:
        return branch.is_for_another_release
    # A test that is defined out of sight has only its name to go by.
    names = branch.site.mentioned_names()
    return "executing_eagerly" in names or any(map(naming.tells_version, names))


def is_probed(site: Site, name: str) -> bool:
    """Whether the function around a place asks for the name with `hasattr`, or `getattr` and a default."""
    scope = site.scope
    for builtin, count in (("hasattr", 2), ("getattr", 3)):
        for read in scope.reads_of(builtin):
            call = read.use().site.as_call()
            if call and len(call.arguments) == count and call.arguments[1].value.string == name:
                return True
    return False


def is_under_probe(context: Context, of: Site | None = None, method: str = "") -> bool:
    """Whether a test on the way here asks what an object has: its arms may be for two versions.

    With `of`, the test must ask about the library or about that object. To ask for the very `method`
    that is then called tells nothing of the version.
    """
    tests = (
        arm.site.mentioned_names()
        for arm in context.branches_on_the_way()
        if not arm.tests_version and arm.site.literal_texts() != [method]
    )
    subjects = of.mentioned_names()[-1:] if of else []
    return any(
        "hasattr" in names
        and (of is None or any(name in subjects or naming.names_our_library(name) for name in names))
        for names in tests
    )
