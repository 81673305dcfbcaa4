"""`--device` and `--memory-limit`. The tests on a real GPU skip without one."""

import json
import shutil
import subprocess

import pytest

PROGRAM = """
import tensorflow as tf

@tf.function
def step(x):
    return x @ x

step(tf.ones([64, 64]))
gpus = tf.config.get_visible_devices("GPU")
print([tf.config.experimental.get_memory_growth(gpu) for gpu in gpus][:1], file=open("growth", "w"))
"""

# Memory growth and limits raise on a CPU, so these go through TensorFlow's own settings on a stub GPU.
STUB_GPU = """
from runtime_checker.probe.devices import DeviceError, configure
from tensorflow.python.eager import context

cpu = tf.config.list_physical_devices("CPU")[0]
gpu = context.PhysicalDevice("/physical_device:GPU:0", "GPU")
state = context.context()
state._physical_devices, state._visible_device_list = [cpu, gpu], [cpu, gpu]
state._memory_growth_map = {gpu: None}
config = tf.config
"""
OUTCOME = """
except DeviceError as error:
    print(error)
else:
    limits = [each.memory_limit for each in config.get_logical_device_configuration(gpu) or ()]
    print(len(config.get_visible_devices("GPU")), config.experimental.get_memory_growth(gpu), limits)
"""
OWN_LIMIT = "config.set_logical_device_configuration(gpu, [config.LogicalDeviceConfiguration(100)])"


@pytest.mark.parametrize(
    ("program", "device", "limit", "expected"),
    [
        ("", "auto", None, "1 True []"),
        ("config.experimental.set_memory_growth(gpu, False)", "auto", None, "1 False []"),
        ("import os; os.environ['TF_FORCE_GPU_ALLOW_GROWTH'] = 'false'", "auto", None, "1 None []"),
        (OWN_LIMIT, "gpu", None, "1 None [100]"),
        ("", "gpu", 512, "1 None [512]"),
        ("", "cpu", 512, "0 None []"),
        (OWN_LIMIT, "auto", 512, "--memory-limit: the program divides"),
        ("config.set_visible_devices([], 'GPU')", "gpu", None, "--device gpu: the program hides every GPU"),
    ],
)
def test_the_memory_policy_gives_way_to_the_programs_own(observe, program, device, limit, expected):
    seen = observe(STUB_GPU, f"{program}\ntry:\n    configure({device!r}, {limit})\n", OUTCOME)
    assert seen.succeeded().result.stdout.startswith(expected)


@pytest.mark.parametrize("command", ["verify", "bench"])
def test_device_gpu_never_falls_back_to_the_cpu(project, command):
    project.write("main.py", PROGRAM)
    result = project.run(command, "--device", "gpu", "main.py", env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert result.returncode == 2 and "--device gpu: TensorFlow sees no GPU" in result.stderr
    assert not (project.root / "growth").exists()


@pytest.fixture
def gpu(observe):
    has_driver = (
        shutil.which("nvidia-smi") and not subprocess.run(["nvidia-smi"], capture_output=True).returncode
    )
    if not has_driver or observe("print(tf.config.list_physical_devices('GPU'))\n").result.stdout == "[]\n":
        pytest.skip("TensorFlow sees no GPU")


@pytest.mark.parametrize(
    ("arguments", "device", "growth"),
    [
        (["verify", "--device", "gpu"], "GPU:0", "[True]"),
        (["verify", "--device", "cpu"], "CPU:0", "[]"),
        (["verify", "--memory-limit", "512"], "GPU:0", "[None]"),
        (["bench", "--device", "gpu", "--seconds", "0.2"], "GPU:0", "[True]"),
    ],
)
def test_on_a_gpu(project, gpu, arguments, device, growth):
    project.write("main.py", PROGRAM)
    result = project.run(*arguments, "--output-format", "json", "main.py")
    assert (json.loads(result.stdout)["device"], project.read("growth").strip()) == (device, growth)
