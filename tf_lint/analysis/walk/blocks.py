"""`with` and `try`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, BlockKind, Branch, Context
from tf_lint.analysis.events import Assignment, Handler
from tf_lint.analysis.exceptions import catches_only_failing_ops
from tf_lint.analysis.lineage import QUESTIONS
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import Container, Instance, Scope, all_leaves, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import dotted, ends_in_raise, only_reraises
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import NONE, UNKNOWN, Api, Items, OneOf, Symbol, Value
from tf_lint.analysis.walk.assignments import assign
from tf_lint.analysis.walk.attributes import call_special, defines
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.iteration import stream_of
from tf_lint.analysis.walk.optional_imports import either_outcome, may_be_missing, probe_of
from tf_lint.analysis.walk.state import Flow, Walk

AnyHandler = cst.ExceptHandler | cst.ExceptStarHandler

_BLOCKS_BY_ROLE: dict[str, BlockKind] = {
    "GradientTape": "tape",
    "StrategyScope": "strategy",
    "Graph": "v1_graph",
    "Session": "v1_graph",
    "InitScope": "init_scope",
}
# Projects and test frameworks have their own, so these are known by name.
_BLOCKS_BY_NAME: dict[BlockKind, Callable[[str], bool]] = {
    "init_scope": naming.lifts_out_of_graph,
    "expected_error": naming.expects_error,
    "v1_graph": naming.opens_v1_graph,
}
_RAISED_BY_A_RELEASE = Names(
    "ImportError ModuleNotFoundError AttributeError NameError TypeError ValueError RuntimeError",
    "AssertionError NotImplementedError Exception BaseException",
)
_ABSENCE_ERRORS = {"AttributeError", "KeyError", "NameError"}


def run_with(walk: Walk, node: cst.With) -> Flow | None:
    managers: list[tuple[Value, Site]] = []
    with walk.within(walk.context):
        for item in node.items:
            site = walk.site(item.item)
            manager = walk.eval(item.item)
            managers.append((manager, site))
            for block in _blocks_opened(manager, site):
                walk.context = enter(walk.context, replace(block, time=walk.tick(), site=site))
                if block.kind == "tape" and type(block.owner) is Instance:
                    walk.heap.write(block.owner, QUESTIONS, Items(()))
            if SKIPPED in manager.marks:  # it may catch errors, or leave the graph
                walk.context = walk.context.inside(Branch(walk.tick(), site, 0, doubt="skipped"))
            entered = _entered(walk, manager, site)
            if item.asname is not None:
                assign(walk, item.asname.name, entered, Assignment(site))
        flow = walk.run(node.body)
    for manager, site in reversed(managers):
        if defines(manager, "__exit__"):
            call_special(walk, manager, "__exit__", Call(site, [NONE, NONE, NONE]))
    return flow


def enter(context: Context, block: Block) -> Context:
    inner = context.inside(block)
    return replace(inner, is_lifted=True) if block.kind == "init_scope" and context.trace else inner


def _blocks_opened(manager: Value, site: Site) -> list[Block]:
    if type(manager) is OneOf:
        return [block for option in manager.options for block in _blocks_opened(option, site)]
    if type(manager) is Instance and manager.role == "Suppress":
        rest = (UNKNOWN,) if manager.call.is_open else ()
        return [
            Block(
                0,
                site,
                "catch",
                caught=tuple((kind, True) for kind in (*all_leaves(manager.call.values), *rest)),
            )
        ]
    if type(manager) is Instance and manager.role in _BLOCKS_BY_ROLE:
        owner = manager.call.receiver if manager.role == "StrategyScope" else manager
        return [Block(0, site, _BLOCKS_BY_ROLE[manager.role], owner)]
    name = dotted(site.node.func) if type(site.node) is cst.Call else None
    named = [Block(0, site, kind) for kind, fits in _BLOCKS_BY_NAME.items() if name and fits(name)]
    return [*named, *manager.yield_blocks] if type(manager) is Container else named


def _entered(walk: Walk, manager: Value, site: Site) -> Value:
    if defines(manager, "__enter__"):
        return call_special(walk, manager, "__enter__", Call(site))
    if type(manager) is Container:
        return stream_of(walk, manager, site).element
    return manager if type(manager) is Instance else UNKNOWN


def run_try(walk: Walk, node: cst.Try | cst.TryStar) -> Flow | None:
    """The body is taken to succeed, unless it imports an optional package or probes the release.

    Handlers are walked too, but decide only what the body leaves open.
    """
    site, ops_before = walk.site(node), walk.op_count
    handlers = [(handler, _caught_by(walk, handler)) for handler in cast(Sequence[AnyHandler], node.handlers)]
    handled = [(kind, not only_reraises(handler)) for handler, caught in handlers for kind in caught]
    succeeds, fails = probe_of(walk, node.body, [kind for kind, stops in handled if stops]) or (None, None)
    trying = walk.context.inside(succeeds) if succeeds else walk.context
    block = Block(walk.tick(), site, "catch", caught=tuple(handled))
    with walk.within(trying.inside(block) if node.handlers else trying):
        flow = walk.run(node.body)
    adds_ops = walk.op_count > ops_before
    if flow is None and node.orelse is not None:
        with walk.within(trying):
            flow = walk.run(node.orelse.body)
    for handler, caught in handlers:
        if handler.type and walk.context.trace:
            walk.emit(
                Handler(
                    site, walk.context, caught, walk.site(handler.type), adds_ops, ends_in_raise(handler.body)
                )
            )
        is_fallback = fails is not None or may_be_missing(walk, node.body, caught)
        flow = _run_handler(walk, handler, caught, flow, is_fallback, fails)
    if node.finalbody is not None:
        with walk.within(walk.context):
            flow = walk.run(node.finalbody.body) or flow
    return flow


def _caught_by(walk: Walk, handler: AnyHandler) -> list[Value]:
    return list(leaves(walk.eval(handler.type))) if handler.type else [api("BaseException")]


def _run_handler(
    walk: Walk,
    handler: AnyHandler,
    caught: list[Value],
    body_flow: Flow | None,
    is_fallback: bool,
    failed_probe: Branch | None,
) -> Flow | None:
    site = walk.site(handler.type or handler)
    is_accident = all(type(kind) is Api and kind.name not in _RAISED_BY_A_RELEASE for kind in caught)
    arm = failed_probe or Branch(walk.tick(), site, 1, is_handler=True, handles_an_accident=is_accident)
    if walk.context.graph and catches_only_failing_ops(caught):
        arm = replace(arm, doubt="dead")  # the ops run after tracing has left the `try`
    context = walk.context.inside(arm)
    if any(type(kind) is Api and kind.name in _ABSENCE_ERRORS for kind in caught):
        context = context.inside(Block(walk.tick(), site, "once"))
    checkpoint = walk.heap.checkpoint(walk.tick())
    with walk.within(context):
        if handler.name is not None:
            assign(walk, handler.name.name, UNKNOWN, Assignment(site))
        flow = walk.run(handler.body)
    takes_over = body_flow is not None and flow is None
    is_installed = failed_probe.assumption.symbol if failed_probe and failed_probe.assumption else Symbol()
    for (holder, key), value in walk.heap.undo(checkpoint).items():
        if takes_over or key not in holder.slots:
            walk.heap.write(holder, key, value)
        elif is_fallback and flow is None and value and type(holder) is Scope:
            walk.heap.write(holder, key, either_outcome(walk, is_installed, holder.slots[key], value))
    return None if takes_over else body_flow
