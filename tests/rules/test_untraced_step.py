"""TF409 is off by default, so its programs are linted with it switched on."""

import pytest

import tf_lint
from tests.expectations import USUAL_IMPORTS, findings_in, marks

START = f"""{USUAL_IMPORTS}import os
net, optimizer = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)]), keras.optimizers.Adam()
x = tf.ones([4, 2])
def slopes():
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(net(x))
    return zip(tape.gradient(loss, net.trainable_weights), net.trainable_weights)
"""
STEP = "def step():\n    optimizer.apply_gradients(slopes())\n"
MARKED_STEP = STEP.replace(":\n", ":  # expect: TF409\n", 1)
LOOP = "for _ in range(500):\n    step()\n"
PROGRAMS = {
    "a helper takes the gradient": MARKED_STEP + LOOP,
    "two short loops make a long one": f"{MARKED_STEP}for _ in range(20):\n for _ in range(20):\n  step()",
    "the optimizer is out of sight": f"optimizer = os.make()\n{MARKED_STEP}{LOOP}",
    "the step is in the loop": "while x:  # expect: TF409\n    optimizer.apply_gradients(slopes())",
    "a short loop": STEP + LOOP.replace("500", "50"),
    "no loop": f"{STEP}step()",
    "no update": "for _ in range(500):\n    slopes()",
    "an option traces it": f"{STEP}if os.getenv('FAST'):\n    step = tf.function(step)\n{LOOP}",
    "the gradient is traced": f"slopes = tf.function(slopes)\n{STEP}{LOOP}",
    "the forward pass is traced": f"net = tf.function(net)\n{STEP}{LOOP}",
    "a tape only checks the gradients on request": """for _ in range(500):
    if os.getenv("CHECK"):
        slopes()
    optimizer.apply_gradients(os.by_hand())""",
    "the loop is traced": f"{STEP}@tf.function\ndef run():\n for _ in tf.range(500):\n  step()\nrun()",
    "it is traced elsewhere": f"{STEP}{LOOP}tf.function(lambda: step())()",
    "nobody in sight runs the loop": f"{STEP}def train(batches):\n    for _ in batches:\n        step()",
    "a new optimizer each time": "for _ in range(500):\n keras.optimizers.SGD().apply_gradients(slopes())",
    "fit is told to run eagerly": f"""{STEP}class Net(keras.Model):
    def train_step(self, batch):
        step()
model = Net()
model.compile(run_eagerly=True)
model.fit(x, epochs=500)""",
}


@pytest.mark.parametrize("title", PROGRAMS)
def test_findings(title):
    text = START + PROGRAMS[title]
    assert [(finding.location.row, finding.code) for finding in findings_in(text, ["TF409"])] == marks(text)


def test_it_is_off_by_default():
    assert tf_lint.lint_source(START + STEP + LOOP) == []
