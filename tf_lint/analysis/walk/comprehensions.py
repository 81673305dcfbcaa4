"""Comprehensions and generator expressions. AutoGraph leaves them as Python loops."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import Assignment
from tf_lint.analysis.objects import Container, ContainerKind, Scope
from tf_lint.analysis.shapes import resized_by
from tf_lint.analysis.tensors import length_changes
from tf_lint.analysis.values import UNKNOWN, Value
from tf_lint.analysis.walk import items
from tf_lint.analysis.walk.assignments import assign
from tf_lint.analysis.walk.branches import test_condition
from tf_lint.analysis.walk.iteration import iterate
from tf_lint.analysis.walk.loops import repeat
from tf_lint.analysis.walk.state import Walk

Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp

_KINDS: dict[type, ContainerKind] = {cst.ListComp: "list", cst.SetComp: "set", cst.GeneratorExp: "iterator"}


class _Collector:
    def __init__(self, walk: Walk, node: Comprehension) -> None:
        self.walk = walk
        self.node = node
        self.results: list[tuple[Value, Value]] = []
        self.is_exact = True
        self.lengths: list[Loop] = []

    def run(self, clause: cst.CompFor) -> None:
        walk = self.walk
        site = walk.site(clause.iter)
        source = walk.eval(clause.iter)
        stream = iterate(walk, source, site, "comprehension")
        self.lengths += length_changes(source)
        passes = 0

        def body(item: Value) -> None:
            nonlocal passes
            passes += 1
            assign(walk, clause.target, item, Assignment(walk.site(clause.target)))
            self._filter_and_collect(clause)

        loop = Loop(walk.tick(), site, passes=stream.length, target=walk.site(clause.target))
        repeat(walk, loop, stream, body)
        self.is_exact &= stream.items is not None and passes == len(stream.items)

    def _filter_and_collect(self, clause: cst.CompFor) -> None:
        walk, node = self.walk, self.node
        for condition in clause.ifs:
            test = test_condition(walk, condition.test, "comprehension")
            if test.truth is False:
                return
            self.is_exact &= test.truth is True
            for (holder, key), value in test.if_true.narrowed.items():
                if holder is walk.frame.scope:
                    walk.heap.write(holder, key, value)
            branch = replace(test.branch(walk, walk.tick(), walk.site(condition.test), True), on_tensor=False)
            walk.context = walk.context.inside(branch)
        if clause.inner_for_in:
            self.run(clause.inner_for_in)
        elif isinstance(node, cst.DictComp):
            self.results.append((walk.eval(node.key), walk.eval(node.value)))
        else:
            self.results.append((UNKNOWN, walk.eval(node.elt)))


def eval_comprehension(walk: Walk, node: Comprehension) -> Value:
    site, outer = walk.site(node), walk.frame.scope
    collector = _Collector(walk, node)
    walk.frame.scope = Scope(walk.allocate(site), outer.file, outer, "comprehension")
    try:
        collector.run(node.for_in)
    finally:
        walk.frame.scope = outer
    if not isinstance(node, cst.DictComp):
        values = [value for _, value in collector.results]
        return walk.sequence(
            site, _KINDS[type(node)], values, collector.is_exact, size=resized_by(collector.lengths)
        )
    mapping = Container(walk.allocate(site), "dict")
    for key, value in collector.results:
        items.put(walk, mapping, key if collector.is_exact else UNKNOWN, value)
    if not collector.is_exact:
        items.forget_order(walk, mapping)
    return mapping
