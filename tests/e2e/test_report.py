"""`report`, and what becomes of output that cannot be written."""
import json
import os
import re
import resource

import pytest

from harness import SOURCE, needs_standin
from real_results import perform, printed, program, result_of

FORMATS = ["text", "json", "junit", "ctrf", "prometheus", "csv", "markdown", "html"]


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "result.json").write_bytes(printed("several"))
    return tmp_path / "result.json"


def little_room():
    """Writes fail past 200 bytes, as they do on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", ["pass", "inconclusive", "several"])
def test_report_gives_what_format_gave(tmp_path, name, form):
    first = perform(name, "--format", form, "--out", tmp_path)
    again = program("report", tmp_path, "--format", form)
    assert first.stdout and (again.returncode, again.stdout) == (first.returncode, first.stdout)


@pytest.mark.parametrize("extension, form", [("xml", "junit"), ("md", "markdown"), ("prom", "prometheus"),
                                             ("csv", "csv"), ("html", "html")])
def test_the_extension_of_out_tells_the_format(saved, tmp_path, extension, form):
    out = tmp_path / f"report.{extension}"
    assert program("report", saved, "--out", out).returncode == 1
    assert out.read_bytes() == program("report", saved, "--format", form).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_reads_as_an_editor_saved_it(saved, encoding):
    clean = program("report", saved).stdout
    saved.write_bytes(saved.read_text().replace("\n", "\r\n").encode(encoding))
    assert program("report", saved).stdout == clean


def without(*place):
    def change(content):
        document = part = json.loads(content)
        for key in place[:-1]:
            part = part[key]
        del part[place[-1]]
        return json.dumps(document)
    return change


@pytest.mark.parametrize("change, reason", [
    (lambda content: content.replace("result/1", "result/2"), "fabricgate.result/2, from a newer fabricgate"),
    (lambda content: content.replace("result/1", "baseline/1"), "is not a valid result"),
    (lambda content: content[:len(content) // 2], "is not valid JSON"),
    (lambda content: "", "is not valid JSON"),
    (lambda content: content.replace('"fail"', '"skipped"'), "`verdict` must be"),
    (without("verdict"), "no `verdict`"),
    (without("checks", 0, "bytes"), "busbw and no size")])
def test_a_damaged_or_newer_result_is_refused_and_the_earlier_report_stays(saved, tmp_path, change, reason):
    saved.write_text(change(saved.read_text()))
    (tmp_path / "report.md").write_text("earlier")
    done = program("report", saved, "--out", tmp_path / "report.md")
    assert done.returncode == 4 and reason in done.stderr.decode() and str(saved) in done.stderr.decode()
    assert (tmp_path / "report.md").read_text() == "earlier"


def test_out_may_not_be_the_result_itself(saved):
    assert program("report", saved.parent, "--out", saved, "--format", "csv").returncode == 4
    assert saved.read_bytes() == printed("several")


def test_out_writes_through_a_link_and_into_a_pipe(saved, tmp_path):
    expected = program("report", saved).stdout
    (tmp_path / "target").write_text("earlier")
    (tmp_path / "link").symlink_to("target")
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        for name in ("link", "pipe"):
            assert program("report", saved, "--out", tmp_path / name).returncode == 1
        assert pipe.read() == (tmp_path / "target").read_bytes() == expected
    assert (tmp_path / "link").is_symlink() and (tmp_path / "pipe").is_fifo()


def test_a_full_disk_leaves_the_earlier_report_whole(saved, tmp_path):
    (tmp_path / "report.xml").write_text("earlier")
    done = program("report", saved, "--out", tmp_path / "report.xml", preexec_fn=little_room)
    assert done.returncode == 4 and re.search(r"cannot write \S+report.xml", done.stderr.decode())
    assert sorted(os.listdir(tmp_path)) == ["report.xml", "result.json"]
    assert (tmp_path / "report.xml").read_text() == "earlier"


def test_a_full_disk_leaves_the_earlier_result_whole_and_the_measurement_is_printed(saved, tmp_path):
    for _ in range(2):
        done = perform("pass", "--out", tmp_path, "--format", "json", preexec_fn=little_room)
        document = json.loads(done.stdout)
        assert done.returncode == 4 and "output.unwritable" in [finding["id"] for finding in document["findings"]]
        assert document["checks"] == result_of("pass")["checks"]
        kept = {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("result*")}
        assert kept == dict.fromkeys(["result.previous.json", "earlier/1/result.json"], printed("several"))


@needs_standin
@pytest.mark.parametrize("name", ["run", "sweep", "localize"])
def test_a_live_command_on_a_full_disk_says_so_and_keeps_the_earlier_result(saved, tmp_path, name):
    done = perform(name, "--out", tmp_path, "--format", "json", preexec_fn=little_room)
    assert done.returncode == 4 and b"output.unwritable" in done.stdout
    assert [path.read_bytes() for path in tmp_path.glob("result*")] == [printed("several")]


@pytest.mark.parametrize("form", FORMATS)
def test_a_closed_pipe_or_a_full_device_is_an_error(saved, form):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
        for output in (pipe, full):
            for done in (program("report", saved, "--format", form, stdout=output),
                         perform("pass", "--format", form, stdout=output)):
                assert done.returncode == 4 and b"cannot write to standard output" in done.stderr


def saved_failure(fabricgate, folder):
    log = SOURCE / "configs/examples/socket-fallback.log"
    assert fabricgate("analyze", log, "--recipe", "RoCE", "--out", folder).code == 1
    return folder / "result.json"


def test_typos_never_push_out_the_last_real_result(fabricgate, tmp_path):
    real = saved_failure(fabricgate, tmp_path).read_text()
    for _ in range(2):
        assert fabricgate("analyze", "x.log", "--min-busb", 1, "--out", tmp_path).code == 4
    assert (tmp_path / "result.previous.json").read_text() == real


def test_a_verdict_that_is_better_than_its_checks_is_damage(fabricgate, tmp_path):
    path = saved_failure(fabricgate, tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"verdict": "pass"}))
    run = fabricgate("report", path)
    assert run.code == 4 and "damaged" in run.json["findings"][0]["message"]


def test_an_extension_is_read_in_any_case_and_an_unknown_one_is_refused(fabricgate, tmp_path):
    path = saved_failure(fabricgate, tmp_path)
    assert fabricgate("report", path, "--out", tmp_path / "R.HTML", text=True).code == 1
    assert (tmp_path / "R.HTML").read_text().startswith("<!DOCTYPE html>")
    assert fabricgate("report", path, "--out", tmp_path / "r.pdf", text=True).code == 4
    assert not (tmp_path / "r.pdf").exists()


@pytest.mark.parametrize("form, line", [("text", "0000:1b:00.0  0000:1c:00.0  PIX"), ("csv", "PIX")])
def test_a_saved_topology_keeps_its_paths(fabricgate, form, line):
    pairs = [{"gpu": "0000:1b:00.0", "nic": "0000:1c:00.0", "path": "PIX"}]
    saved = json.dumps({"schema": "fabricgate.result/1", "verdict": "pass", "pairs": pairs}).encode()
    assert line in fabricgate("report", "-", "--format", form, stdin=saved, text=True).stdout
