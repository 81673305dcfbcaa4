import pytest_asyncio

from tests.editor.client import started
from tests.frontends.project import Project


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def server(tmp_path_factory):
    """One for all tests, since a start takes longer than a test."""
    elsewhere = Project(tmp_path_factory.mktemp("elsewhere"))
    async with started(cwd=elsewhere.root, env=elsewhere.environment()) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="session")
async def editor(server, project):
    """With `project` as its workspace folder."""
    server.change_folders(added=[project.root])
    yield server
    await server.reset()
    server.change_folders(removed=[project.root])
