import pytest

from tests.frontends.project import Project
from tests.live.shell_server import ShellServer


@pytest.fixture(scope="session")
def shell_server(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("shells") / "ipython")
    server = ShellServer(home.environment(IPYTHONDIR=str(home.root)))
    yield server
    server.close()


@pytest.fixture
def bare_shell(shell_server, project):
    shell_server.restart(project.root)
    return shell_server


@pytest.fixture
def shell(bare_shell):
    """The next cell is `In[2]`."""
    first = "%load_ext tf_lint\nimport keras, numpy as np, tensorflow as tf\nx = tf.ones([2])"
    assert bare_shell.run(first) == ""
    return bare_shell
