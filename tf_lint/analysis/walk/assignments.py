"""Assignment in all its forms, and `del`."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from tf_lint.analysis.events import Assignment
from tf_lint.analysis.objects import Array, Container, HeapObject
from tf_lint.analysis.syntax import dotted, mentions
from tf_lint.analysis.values import UNKNOWN, Value
from tf_lint.analysis.walk import items, operators
from tf_lint.analysis.walk.attributes import read_attribute, write_attribute
from tf_lint.analysis.walk.environment import is_environment, update_variables
from tf_lint.analysis.walk.iteration import stream_of, unpack
from tf_lint.analysis.walk.names import read_name, write_name
from tf_lint.analysis.walk.state import Walk


def run_assign(walk: Walk, node: cst.Assign) -> None:
    value = walk.eval(node.value)
    assignment = Assignment(walk.site(node), walk.site(node.value))
    for target in node.targets:
        assign(walk, target.target, value, assignment)


def run_annotated_assign(walk: Walk, node: cst.AnnAssign) -> None:
    if node.value is not None:
        assign(walk, node.target, walk.eval(node.value), Assignment(walk.site(node), walk.site(node.value)))


def eval_walrus(walk: Walk, node: cst.NamedExpr) -> Value:
    value = walk.eval(node.value)
    assign(walk, node.target, value, Assignment(walk.site(node), walk.site(node.value)))
    return value


def assign(
    walk: Walk, target: cst.CSTNode, value: Value, assignment: Assignment, is_reset: bool = False
) -> None:
    """Stores a value. With `is_reset` that is no update, even if the statement reads the target."""
    if type(target) is cst.Name:
        scope = walk.frame.scope
        is_bound = target.value in scope.owners.get(target.value, scope).slots
        write_name(
            walk, target, value, assignment, not is_reset and is_bound and _reads_itself(target, assignment)
        )
    elif type(target) is cst.Attribute:
        owner = walk.eval(target.value)
        name = target.attr.value
        may_be_bound = walk.context.trace or (isinstance(owner, HeapObject) and name in owner.slots)
        is_update = not is_reset and bool(may_be_bound) and _reads_itself(target, assignment)
        write_attribute(walk, owner, name, value, walk.site(target), assignment, is_update)
    elif type(target) is cst.Subscript:
        owner = walk.eval(target.value)
        items.write_item(walk, owner, items.eval_indices(walk, target), value, walk.site(target), assignment)
    elif type(target) is cst.Tuple or type(target) is cst.List:
        elements = target.elements
        star = next((i for i, element in enumerate(elements) if type(element) is cst.StarredElement), None)
        parts = unpack(walk, value, len(elements), star, assignment.value or walk.site(target))
        for element, part in zip(elements, parts, strict=True):
            # `taken, self.queue = self.queue, []` mentions the queue, but stores nothing of it.
            is_empty = type(part) is Container and part.contents.length == 0
            assign(walk, element.value, part, replace(assignment, is_unpacking=True), is_empty)


def _reads_itself(target: cst.CSTNode, assignment: Assignment) -> bool:
    name = dotted(target)
    return name is not None and assignment.value is not None and mentions(assignment.value.node, name)


def run_augmented_assign(walk: Walk, node: cst.AugAssign) -> None:
    target, site = node.target, walk.site(node.target)
    assignment = Assignment(walk.site(node), walk.site(node.value), operators.AUGMENTED[type(node.operator)])
    if type(target) is cst.Name:
        if value := _augment(walk, node, read_name(walk, target), assignment):
            write_name(walk, target, value, assignment, is_update=True)
    elif type(target) is cst.Attribute:
        owner, name = walk.eval(target.value), target.attr.value
        if value := _augment(walk, node, read_attribute(walk, owner, name, site), assignment):
            write_attribute(walk, owner, name, value, site, assignment, is_update=True)
    elif type(target) is cst.Subscript:
        owner, indices = walk.eval(target.value), items.eval_indices(walk, target)
        old = items.read_item(walk, owner, indices, site)
        old = UNKNOWN if type(owner) is Array else old
        if value := _augment(walk, node, old, assignment):
            items.write_item(walk, owner, indices, value, site, assignment)


def _augment(walk: Walk, node: cst.AugAssign, old: Value, assignment: Assignment) -> Value | None:
    """Returns the value to store, or None if the old one was changed in place."""
    operand, site, operator = walk.eval(node.value), assignment.statement, assignment.operator or ""
    if is_environment(old) and operator == "|":
        update_variables(walk, operand)
        return None
    if type(old) is Container and old.kind in ("list", "deque") and operator == "+":
        added = stream_of(walk, operand, site).as_items()
        items.note_mutation(walk, old, walk.site(node.target), "grow", added.values, site)
        items.extend(walk, old, added)
        return None
    return operators.binary(walk, site, operator, old, operand)


def run_delete(walk: Walk, node: cst.Del) -> None:
    target = node.target
    for deleted in [element.value for element in target.elements] if type(target) is cst.Tuple else [target]:
        if type(deleted) is cst.Name:
            walk.heap.write(walk.frame.scope, deleted.value, UNKNOWN)
        elif type(deleted) is cst.Attribute and isinstance(owner := walk.eval(deleted.value), HeapObject):
            walk.heap.write(owner, deleted.attr.value, None)
        elif type(deleted) is cst.Subscript:
            container, index = walk.eval(deleted.value), items.eval_indices(walk, deleted)[0]
            items.delete_item(walk, container, index, walk.site(deleted.value), walk.site(node))
