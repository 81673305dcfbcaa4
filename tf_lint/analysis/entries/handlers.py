"""Request handlers and registered callbacks. Nobody in sight calls them, but they run again and again."""

from __future__ import annotations

import re
from dataclasses import replace

import libcst as cst

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Loop
from tf_lint.analysis.entries import stand_ins
from tf_lint.analysis.heap import Slot
from tf_lint.analysis.marks import NewData
from tf_lint.analysis.objects import Class, Function, Instance, Scope
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import descendants, dotted
from tf_lint.analysis.values import UNKNOWN, Api, Value, forced
from tf_lint.analysis.walk.iteration import Stream
from tf_lint.analysis.walk.loops import repeat
from tf_lint.analysis.walk.state import Flow, Walk

_ROUTES = frozenset(["route", "api_route", "get", "post", "put", "patch", "delete", "websocket"])
"""As decorators that are given a path: Flask, FastAPI, Bottle, Sanic and aiohttp."""
_REGISTERING_DECORATORS = frozenset(["shared_task", "api_view", "require_POST", "csrf_exempt"])
_REGISTERING_CALLS = (
    *("rospy.Subscriber", "rospy.Service", ".create_subscription"),
    *(".add_url_rule", ".add_api_route", "gr.Interface", "gradio.Interface"),
)
_UNREGISTERING = ("unregister", "destroy_subscription")
"""A callback that names one of these may run only once."""
_HANDLING_METHODS = {
    "http.server.BaseHTTPRequestHandler": ("do_GET", "do_POST", "do_PUT"),
    **dict.fromkeys(
        ("tornado.web.RequestHandler", "flask_restful.Resource", "flask.views.MethodView"),
        ("get", "post", "put"),
    ),
}


class Handlers:
    def __init__(self, file: CodeFile) -> None:
        self._file = file
        self._registered = _registered_callbacks(file)

    def registration(self, function: Function) -> Site | None:
        """Gives the place that makes a function a handler, if it is one."""
        node = function.node
        if type(node) is not cst.FunctionDef or function.site.file is not self._file:
            return None
        if not function.footprint.names.isdisjoint(_UNREGISTERING):
            return None
        for line in node.decorators:
            if _registers(line.decorator):
                return Site(self._file, line.decorator)
        if _has_a_fresh_owner(function):
            return function.heading
        return self._registered.get(f"self.{function.name}" if function.is_method else function.name)


def _has_a_fresh_owner(function: Function) -> bool:
    """Whether it handles requests for a framework that makes a new instance for each."""
    bases = function.owner.library_bases if function.owner and function.is_method else ()
    return any(function.name in _HANDLING_METHODS.get(base, ()) for base in bases)


def _registers(decorator: cst.BaseExpression) -> bool:
    if type(decorator) is not cst.Call:
        return (dotted(decorator) or "").rpartition(".")[2] in _REGISTERING_DECORATORS
    owner, _, name = (dotted(decorator.func) or "").rpartition(".")
    path = decorator.args[0].value if decorator.args else None
    has_path = type(path) is cst.SimpleString and path.raw_value.startswith("/")
    return name in _REGISTERING_DECORATORS or bool(owner and name in _ROUTES and has_path)


def _registered_callbacks(file: CodeFile) -> dict[str, Site]:
    """Gives the names that are passed to a registering call, each with that call."""
    if not any(name in file.code for name in _REGISTERING_CALLS):
        return {}
    calls = (node for node in descendants(file.source.tree) if type(node) is cst.Call)
    return {
        name: Site(file, call)
        for call in calls
        if (dotted(call.func) or "").endswith(_REGISTERING_CALLS)
        for argument in call.args
        if (name := dotted(argument.value))
    }


def serve(walk: Walk, handler: Function, registration: Site, receivers: list[Value]) -> None:
    """Walks a handler as the body of a loop, each of whose passes brings a new request."""
    walk.budget.renew(is_uncalled=False)  # it is a server's main program
    loop = Loop(walk.tick(), registration, is_over_requests=True)
    request = stand_ins.FROM_A_CALLER.marked([NewData(loop)])
    for scope in handler.closure.chain():
        found = forced(scope.slots.get("request", UNKNOWN))
        if type(found) is Api and found.name == "flask.request":
            walk.heap.write(scope, "request", request)

    def handle(_: Value) -> Flow | None:
        checkpoint = walk.heap.checkpoint(loop.time)
        owners = receivers
        if handler.owner and _has_a_fresh_owner(handler):
            owners = [stand_ins.fresh_instance(walk, handler.owner)]
        walk.call(handler, replace(stand_ins.unknown_call(handler.site, *owners), rest=request))
        return Flow.BREAK if any(map(_may_be_a_guard, walk.heap.keep(checkpoint))) else None

    repeat(walk, loop, Stream(UNKNOWN), handle)


def _may_be_a_guard(slot: Slot) -> bool:
    """Whether a request has set a global or an attribute that its file also tests: `if model is None`.

    The walk cannot always tell that the next request finds it set, so it follows no further one.
    """
    holder, key = slot
    owner = holder.cls if type(holder) is Instance else holder
    if type(key) is not str or not isinstance(owner, Scope | Class):
        return False
    file = owner.file if isinstance(owner, Scope) else owner.allocation.site.file
    name = re.escape(key)
    return re.search(rf"\bif\b.*\b{name}\b|\b{name} or\b", file.source.text) is not None
