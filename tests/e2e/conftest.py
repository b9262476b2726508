"""Runs the built program as a user would."""
import json
import subprocess

import pytest

from accepting import accept, soak_pace  # noqa: F401
from harness import PROGRAM, Outcome, clean_env
from rendered import render  # noqa: F401
from staging import stage  # noqa: F401
from watched import watch, watched  # noqa: F401


@pytest.fixture
def fabricgate():
    def run(*arguments, env=None, text=False, stdin=None, timeout=120):
        command = [PROGRAM, *map(str, arguments)] + ([] if text else ["--format", "json"])
        done = subprocess.run(command, env=clean_env(env), input=stdin or b"", capture_output=True, timeout=timeout)
        output = done.stdout.decode()
        return Outcome(done.returncode, output, done.stderr.decode(), None if text else json.loads(output))
    return run


@pytest.fixture
def analyze(fabricgate):
    """Judges lines, or bytes, from standard input."""
    def run(log, *arguments, **options):
        content = log if isinstance(log, bytes) else "".join(line + "\n" for line in log).encode()
        return fabricgate("analyze", "-", *arguments, stdin=content, **options)
    return run
