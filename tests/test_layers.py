"""Data flows one way. The contracts are in pyproject.toml."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
LINT = "import sys, importlinter.cli as cli; sys.exit(cli.lint_imports(no_cache=True))"


def test_every_import_keeps_to_the_layers():
    run = subprocess.run([sys.executable, "-c", LINT], cwd=ROOT, capture_output=True)
    assert b"3 kept, 0 broken" in run.stdout, (run.stdout + run.stderr).decode(errors="replace")
