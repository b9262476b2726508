"""Remakes docs/report.png from simulated data: python3 tests/e2e/report_picture.py"""
import json
import subprocess
import tempfile
from pathlib import Path

import simulated_results
from browser import Browser
from harness import PROGRAM, SOURCE

# The picture says what it is, and leaves out the table so that the heat map fits.
PREPARE = """(document.querySelector('.notice').innerHTML = '<b>Simulated data.</b> These figures are made up.',
              document.querySelector('.check .scroll').remove(),
              document.querySelector('#rails').getBoundingClientRect().bottom + 24)"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Browser() as browser:
        page = Path(folder) / "report.html"
        subprocess.run([PROGRAM, "report", "-", "--out", page], input=json.dumps(simulated_results.run(6)).encode())
        browser.open(page)
        (SOURCE / "docs/report.png").write_bytes(browser.picture(browser.value(PREPARE)))
