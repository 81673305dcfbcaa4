"""The process: how it starts and ends, what it outlives, and clients of other kinds."""

import contextlib
import json
import sys

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.editor.client import IN_THE_SERVERS_LOOP, started
from tests.frontends.project import CALLER, HELPER, PRINTING
from tf_lint import __version__


def test_help_and_version(project):
    assert project.run("--version", program="tf-lint-lsp").stdout == f"tf-lint-lsp {__version__}\n"
    assert "An editor starts it" in project.run("--help", program="tf-lint-lsp").stdout


def test_without_the_extra_it_says_what_to_install(project, wheel):
    command = "from tf_lint.lsp import main; raise SystemExit(main())"
    result = project.execute(sys.executable, "-S", "-c", command, env={"PYTHONPATH": str(wheel)})
    assert (result.returncode, result.stdout) == (2, "")
    assert "needs pygls" in result.stderr and 'pip install ".[lsp]"' in result.stderr


@IN_THE_SERVERS_LOOP
async def test_the_wheels_server_with_a_client_that_pulls_and_counts_bytes(project, from_wheel):
    capabilities = {
        "general": {"positionEncodings": ["utf-8", "utf-16"]},
        "textDocument": {"diagnostic": {}},
        "workspace": {"diagnostics": {"refreshSupport": True}},
    }
    project.write("train.py", CALLER)
    project.write("libcst.py", "raise SystemExit('a module of the project has run')")
    text = HELPER.replace("print(x)", "y = '😀é'; print(x)")
    options = {"root_uri": project.root.as_uri(), "initialization_options": {"extendSelect": ["TF002"]}}
    async with started(capabilities, from_wheel, project.root, project.environment(), **options) as editor:
        assert editor.capabilities.diagnostic_provider.inter_file_dependencies
        uri = editor.open(project.write("helper.py", f"{text}z = 1  # noqa: TF101\n"))
        await editor.until(lambda: (types.WORKSPACE_DIAGNOSTIC_REFRESH, None) in editor.requests)
        assert await editor.pull(uri) == ["5:19 TF101", "7:8 TF002"]
        editor.apply((await editor.actions(uri))["TF101: Use `tf.print` (unsafe)"])
        assert "'😀é'; tf.print(x)" in editor.texts[uri]
        assert editor.published == []

        [cell] = editor.open_notebook("untitled:Untitled-1.ipynb", PRINTING)
        await editor.shows(cell, "6:5 TF101")
        assert await editor.pull(cell) == [], "or it would show twice"
        changed = types.DidChangeConfigurationParams({"tf-lint": {"ignore": ["TF101"]}})
        editor.client.workspace_did_change_configuration(changed)
        await editor.shows(cell)
        workers = editor.workers()
    assert editor.process.returncode == 0
    assert [worker.is_running() for worker in workers] == [False, False]


@IN_THE_SERVERS_LOOP
@pytest.mark.parametrize(
    "text",
    [
        "\0",
        "x = '\ud800",
        "x = " + "(" * 5000,
        "# coding: nonsense\nclass",
        "<<<<<<< ours\n=======\n>>>>>>> b\n",
    ],
    ids=["null", "surrogate", "deep", "codec", "conflict"],
)
async def test_a_bad_file_gets_a_finding(editor, project, text):
    [found] = await editor.pull(editor.open(project.root / "bad.py", text))
    assert found.endswith("TF001")


@IN_THE_SERVERS_LOOP
async def test_a_bad_message_ends_nothing(editor, project):
    uri = editor.open(project.write("train.py", PRINTING))
    nowhere = {"start": {"line": 900, "character": 7}, "end": {"line": 800, "character": 0}}
    edits = [(uri, [{"range": nowhere, "text": "\n"}]), ("file:///not/open.py", [{"text": ""}]), (uri, 3)]
    messages = [
        *({"textDocument": {"uri": name, "version": 1}, "contentChanges": edit} for name, edit in edits),
        None,
    ]
    for params in messages:
        message = {"jsonrpc": "2.0", "method": types.TEXT_DOCUMENT_DID_CHANGE, "params": params}
        editor.send_raw(json.dumps(message).encode())
    for body in (b"{", b"[]", b"\xff", b'{"jsonrpc": "2.0", "id": 999999, "result": null}'):
        editor.send_raw(body)
    unreadable = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(0, 0))
    object.__setattr__(unreadable.position, "line", -1)
    for method in ("no/such", types.TEXT_DOCUMENT_HOVER):
        with pytest.raises(JsonRpcException):
            await editor.client.protocol.send_request_async(method, unreadable)
    assert (await editor.pull(uri), editor.told) == (["6:5 TF101"], [])


@IN_THE_SERVERS_LOOP
async def test_memory_stays_flat_over_many_edits(editor, project):
    """Each text is new and holds 50 kB, so keeping them would take 8 MB. The benchmark makes more edits."""
    uri = editor.open(project.write("train.py", f"{PRINTING}# 0 {'.' * 50_000}\n"))
    server, sizes = psutil.Process(editor.process.pid), []
    foreground = min(editor.workers(), key=psutil.Process.create_time)
    for number in range(200):
        editor.replace(uri, f"# {number} ", f"# {number + 1} ")
        assert await editor.pull(uri) == ["6:5 TF101"]
        if number in (39, 199):
            sizes.append(sum(process.memory_info().rss for process in (server, foreground)))
    assert sizes[1] - sizes[0] < 4 * 2**20


@IN_THE_SERVERS_LOOP
async def test_a_worker_that_is_killed_is_replaced(project):
    def kill_workers():
        for worker in editor.workers():
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.kill()

    async with started(env=project.environment()) as editor:
        kill_workers()
        uri = editor.open(project.write("train.py", PRINTING))
        await editor.shows(uri, "6:5 TF101")
        assert editor.told == []

        kill_workers()
        editor.type(uri, "\n", before="@tf")
        await editor.until(lambda: kill_workers() or editor.told)
        # Either worker may be the first to be missed.
        assert "train.py: the process that checked it died" in editor.told[0].message
        editor.type(uri, "\n", before="@tf")
        await editor.shows(uri, "8:5 TF101")
