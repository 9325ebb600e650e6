import gc
import shutil

import pytest

from explorer.engine.experiment import Experiment
from explorer.resources import SAMPLES
from explorer.ui.window import Window
from tests.ui.user import User


@pytest.fixture(autouse=True)
def collect_on_the_ui_thread():
    """As in the application: a collection that a worker set off would destroy widgets there."""
    gc.disable()
    gc.freeze()
    yield
    gc.collect()
    gc.unfreeze()
    gc.enable()


@pytest.fixture
def new_user(qtbot, monkeypatch, tmp_path):
    """Opens an empty window. All windows of a test share a settings folder."""
    users = []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))  # For the plugins of a batch's workers.

    def start(size=(1366, 768)):
        window = Window(tmp_path / "home", size)
        window.show()
        users.append(User(window, qtbot, monkeypatch))
        return users[-1]

    yield start
    banners = [each.banner for each in users]
    for each in users:
        each.leave()
    assert not [text for text in banners if "internal error" in text]


@pytest.fixture
def shader(tmp_path):
    """A copy of the sample whose source is in tests/resources, with its state in another folder.

    A texture handle is read from c[0][0x690] at 0x38, or loaded from memory at 0x70.
    """
    (tmp_path / "game").mkdir()
    shutil.copy(SAMPLES / "bindless_material.json", tmp_path / "state.json")
    return shutil.copy(SAMPLES / "bindless_material.dksh", tmp_path / "game" / "material.dksh")


@pytest.fixture
def user(new_user, shader, tmp_path):
    """Has that shader open with its state, at the step `textures`."""
    user = new_user()
    user.open(shader, given=Experiment("", state_file=tmp_path / "state.json"), step="textures")
    return user
