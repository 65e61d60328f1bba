from dataclasses import dataclass

import pytest

from aqua_sensing.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def aqua(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return Run(status, *capsys.readouterr())

    return run
