from tests.live.cells import PRINTING, SCALE, headings

RETRACING = f"{SCALE}\nfor each in range(3):\n    eval('scale')(x, each)"
IS_PATCHED = "print('runtime_checker' in type(tf.function(abs)).__call__.__code__.co_filename)"


def test_off_pauses_everything_and_on_resumes(shell):
    assert shell.run("%tf_lint off") + shell.run(PRINTING) + shell.run(RETRACING) == ""
    assert headings(shell.run("%tf_lint on  # again")) == ["In[3], line 3: TF101"]
    assert shell.run("%tf_lint on") == ""
    assert headings(shell.run(RETRACING)) == ["In[7], line 5: `scale` was traced again"]


def test_an_unknown_word_gets_the_usage(shell):
    assert "`%tf_lint off` or `%tf_lint on`" in shell.run("%tf_lint of", raises="UsageError")


def test_unloading_leaves_tensorflow_and_the_shell_as_they_were(shell):
    shell.run(IS_PATCHED)
    assert shell.printed == "True\n"
    shell.run("%unload_ext tf_lint")
    assert shell.run(f"{PRINTING}\n{IS_PATCHED}") == ""
    assert shell.printed == "False\n"
    assert "not found" in shell.run("%tf_lint", raises="UsageError")
    assert headings(shell.run("%load_ext tf_lint")) == ["In[4], line 3: TF101"]


def test_reloading_repeats_nothing_and_goes_on(shell):
    assert shell.run(PRINTING)
    assert shell.run("%reload_ext tf_lint") == ""
    assert headings(shell.run(RETRACING)) == ["In[4], line 5: `scale` was traced again"]


def test_a_fault_is_said_once_and_stops_no_cell(shell):
    shell.run("get_ipython().meta.tf_lint._linter._history = None")
    [fault] = headings(shell.run("y = 1"))
    assert fault.startswith("tf-lint: internal error in linting.py")
    assert shell.run("assert y == 1") == ""


def test_a_fault_while_watching_graphs_is_said_once_and_stops_no_call(shell):
    shell.run("get_ipython().meta.tf_lint._watcher.graphs = None")
    [fault] = headings(shell.run(f"{SCALE}\nassert scale(x, 2)[0] == 2"))
    assert fault.startswith("tf-lint: internal error: TypeError")
    assert shell.run("scale(x, 2)") == ""


def test_a_trace_that_is_interrupted_leaves_the_watch_intact(shell):
    shell.run("def stop(): raise KeyboardInterrupt")
    assert shell.run("tf.function(stop, autograph=False)()", raises="KeyboardInterrupt") == ""
    assert "2 retraces" in shell.run(RETRACING)


def test_a_folder_that_is_deleted_under_the_kernel_stops_no_cell(shell):
    shell.run("import os\nhome = os.getcwd()\nos.mkdir('gone')\nos.chdir('gone')\nos.rmdir('../gone')")
    assert "the working folder cannot be read" in shell.run("os.chdir(home)")
    assert headings(shell.run(PRINTING)) == ["In[4], line 3: TF101"]
