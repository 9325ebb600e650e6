"""A driver that fails takes only its own process with it."""

import pytest

from explorer.execute.host import runner
from explorer.execute.host.job import Dispatch, DriverError, Job, Range
from explorer.execute.host.process import DriverProcess
from tests.corpus import case


def job(body):
    source = f"""#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Block {{ uint word; }};
        void main() {{ {body} }}"""
    ranges = [Range("storage", 0, 0, 0, 4)]
    return Job({"compute": source.encode()}, Dispatch((1, 1, 1)), [bytes(4)], ranges, [], [], [])


class Fatal:
    """Runs something in the child as it is unpickled."""

    def __init__(self, code):
        self.code = code

    def __reduce__(self):
        return exec, (self.code,)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (
            Fatal("import os; print('last words', flush=True); os._exit(11)"),
            r"status 11\): last words",
        ),
        (job("no such thing"), "error"),
    ],
    ids=["crash", "refusal"],
)
def test_a_failure_is_told_and_the_next_job_runs(bad, message):
    process = DriverProcess("glsl")
    with pytest.raises(DriverError, match=message):
        process.run(bad)
    assert process.run(job("word = 7u;")).buffers == [b"\7\0\0\0"]
    process.close()


def test_a_driver_that_hangs_is_ended():
    process = DriverProcess("spirv", seconds=0.1)
    with pytest.raises(DriverError, match=r"ran for over 0\.1 s"):
        process.run(Fatal("import time; time.sleep(600)"))


def test_a_missing_driver_is_a_clear_error_and_no_step_of_a_check(command, monkeypatch, tmp_path):
    for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(name, str(tmp_path / "none.json"))
    monkeypatch.setattr(runner, "_process", DriverProcess)
    one = case("mesh_transform")
    status, _, err = command("run", one.binary, "--state", one.state_path, "--on", "spirv")
    assert (status, "Vulkan 1.3 cannot be opened" in err) == (2, True)
    steps = command("check", one.binary, "--state", one.state_path, "--json").json["passes"]
    assert [each["name"] for each in steps[-2:]] == ["structure", "glsl"]
