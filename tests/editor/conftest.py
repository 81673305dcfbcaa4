import pytest
import pytest_asyncio

from tests.editor.client import started
from tests.frontends.project import Project


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The server's user's."""
    return Project(tmp_path_factory.mktemp("home"))


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def server(home):
    """One for all tests, since a start takes longer than a test."""
    async with started(cwd=home.root, env=home.environment(HOME=str(home.root))) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="session")
async def editor(server, project):
    """With `project` as its workspace folder."""
    server.change_folders(added=[project.root])
    yield server
    await server.reset()
    server.change_folders(removed=[project.root])
