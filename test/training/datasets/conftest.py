import json

import cv2
import numpy as np
import pytest

from aqua_sensing.cli import main


@pytest.fixture
def write(tmp_path):
    """Writes a file under `set`: text, JSON, or by default a 200 x 100 picture."""

    def write(name, content=None):
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or isinstance(content, np.ndarray):
            cv2.imwrite(str(path), np.zeros((100, 200), np.uint8) if content is None else content)
        else:
            path.write_bytes(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )
        return tmp_path / "set"

    return write


@pytest.fixture
def aqua(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


@pytest.fixture(scope="session", autouse=True)
def train_extra():
    """Replaces the fixture of the folder above: datasets need no torch."""
