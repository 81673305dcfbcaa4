"""What counts as an edit to something that a graph has, where cells have ids."""

import pytest

from tests.live.cells import EDITED_HELPER, HELPER, STEP, headings

LAYER = "class Shift(keras.layers.Layer):\n    def call(self, x): return x + 1"
DATA = "data = tf.data.Dataset.from_tensors(x).map({})"


def quietly(shell, **cells):
    assert {id: shell.run(text, id) for id, text in cells.items()} == dict.fromkeys(cells, "")


def step_of(expression):
    return STEP.replace("helper(x)", expression)


def test_the_advice_for_a_function_in_a_layer_or_a_loss_works(shell):
    loss = "def loss(a, b): return b + 10"
    build, compile = (
        "model = keras.Sequential([keras.layers.Activation(helper)])",
        "model.compile('sgd', loss)",
    )
    test = "print(model.test_on_batch(x[None], x[None]))"
    quietly(shell, helper=HELPER, loss=loss, build=build, compile=compile, test=test)
    quietly(shell, loss=loss.replace("10", "20"))
    assert shell.run(test, "test").endswith("= help: `compile` the model again\n\n")
    quietly(shell, compile=compile, helper=EDITED_HELPER)
    advice = "= help: build the model again with the new `helper`, then `compile` the model again"
    assert advice in shell.run(test, "test")
    quietly(shell, build=build, compile=compile, test=test)
    assert shell.printed == "23.0\n"


def test_an_object_from_before_its_class_was_edited_is_warned_of_at_its_first_trace(shell):
    quietly(shell, base=LAYER, heir="class Heir(Shift): pass", make="helper = Heir()", step=STEP)
    quietly(shell, base=LAYER.replace("1", "2"))
    said = shell.run("step(x)", "call")
    assert "`step` still runs the earlier `Shift.call`" in said
    assert "help: define `Heir` again, then build the model again with the new `Heir`, then run" in said
    quietly(shell, heir="class Heir(Shift): pass", make="helper = Heir()", step=STEP)
    quietly(shell, call="assert step(x)[0] == 3")


def test_a_function_in_a_list_must_be_put_there_again(shell):
    quietly(shell, helper=HELPER, all="every = [helper]", step=step_of("[f(x) for f in every]"))
    quietly(shell, call="step(x)", helper=EDITED_HELPER)
    assert "help: make what holds `helper` again, then run the cell" in shell.run("step(x)", "call")


@pytest.mark.parametrize("callback", ["helper", "lambda x: x + SIZE"])
def test_a_dataset_minds_an_edit_but_not_another_use_of_the_name(shell, callback):
    quietly(shell, size="SIZE = 1", helper="def helper(x): return x + SIZE", data=DATA.format(callback))
    quietly(shell, other="SIZE = 2", use="list(data)", size="SIZE = 3")
    assert "`SIZE` was 1 while tracing, and is now 3" in shell.run("list(data)", "use")


def test_data_counts_once_an_edit_has_changed_the_part_that_was_read(shell):
    values = {
        "tensor": "tf.constant(1.0)",
        "text": "tf.constant(['1'])",
        "scalar": "np.float32(1)",
        "array": "np.full(2, 1, 'float32')",
        "rows": "[[1.0], [2.0]]",
        "listed": "[1.0, 2.0]",
        "table": "{'rate': 1.0, 'other': 2.0}",
        "unread": "{'rate': 2.0, 'other': 1.0}",
        "sized": "np.full(2, 1.0)",
        "config": "Config()",
        "loss": "[keras.losses.MeanAbsoluteError, keras.losses.MeanSquaredError][1 % 3]()",
        "huber": "keras.losses.Huber(1.0)",
        "layer": "keras.Sequential([keras.layers.Rescaling(1.0)])",
        "equal": "tf.constant(0.0 * 1)",
        "noise": "[np.random.rand() for i in range(2)]",
        "seed": "np.random.rand()",
    }
    config = "import dataclasses\n@dataclasses.dataclass\nclass Config:\n    rate: float = 1.0\n"
    cell = config + "\n".join(f"{name} = {value}" for name, value in values.items())
    step = step_of(
        "tensor, text, x * scalar * array * rows * listed[0] * table['rate'] * unread['rate'] * config.rate, "
        "len(sized), sized.shape, loss(x, x), huber(x, x), layer(x[None]), equal, x * noise * seed"
    )
    quietly(shell, values=cell, step=step, call="step(x)")
    quietly(shell, loop="for i in (): pass", values=cell, call="step(x)")
    quietly(shell, values=cell.replace("1", "6"))
    assert headings(shell.run("step(x)", "call")) == [
        "In[9], line 1: `step` still uses the earlier `array`, `huber`, `layer`, `loss`, `rows`, `scalar`, "
        "`tensor`, `text`, `config.rate`, `listed[0]` and `table['rate']`"
    ]


def test_a_large_array_is_not_kept_and_counts_by_its_shape(shell):
    quietly(shell, big="big = np.zeros(200_000)", step=step_of("x * float(big.sum())"), call="step(x)")
    quietly(shell, ref="import weakref\nref = weakref.ref(big)", big="big = np.ones(200_000)", call="step(x)")
    quietly(shell, gone="assert ref() is None", big="big = np.ones(200_001)")
    assert "still uses the earlier `big`" in shell.run("step(x)", "call")


def test_another_cell_may_reuse_the_name_of_what_was_handed_over(shell):
    first = f"{HELPER}\n{LAYER}\n{DATA.format('helper')}\nlayer = Shift()\n{step_of('layer(x)')}"
    use = "list(data), step(x)"
    quietly(shell, first=first, use=use, second=f"{EDITED_HELPER}\n{LAYER.replace('1', '2')}", again=use)


def test_a_global_that_another_cell_defines_is_said_to_be_redefined(shell):
    quietly(shell, helper=HELPER, step=STEP, call="step(x)", other=EDITED_HELPER)
    assert "In[5], line 1: `helper` was redefined after the trace" in shell.run("step(x)", "call")


def test_the_list_has_a_graph_for_as_long_as_it_is_out_of_date(shell):
    quietly(shell, helper=HELPER, step=STEP, call="step(x)")
    quietly(shell, helper=EDITED_HELPER)
    said = shell.run("step(x)", "call")
    quietly(shell, list="%tf_lint")
    assert shell.printed + "\n" == said
    quietly(shell, step=STEP, list="%tf_lint")
    assert shell.printed == "tf-lint: no findings\n"
