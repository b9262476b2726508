"""JUnit, CTRF, Prometheus, CSV and Markdown, each read back by a parser of that format."""
import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from harness import CORPUS, needs_corpus, needs_standin
from logs import Job, text
from real_results import WITH_EVERY_FORMAT, cases, program, result_of

VERDICTS = ["pass", "inconclusive", "fail", "error"]
ODD = ['=1+1', '+SUM(A1)', '-2+3', '@SUM(A1)', ' =1', '<b>a</b>&amp;]]><!--', 'a"b\'c,d', 'a\\"} 1\\',
       '*a* _b_ `c` ~~d~~ [e](f) ![g](h) | i \\| #', 'a\n# b\r\n- c\td', 'a\0b\x1b[31m\x7f', 'é漢\uffff']
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")


def render(document, form):
    done = program("report", "-", "--format", form, input=json.dumps(document).encode())
    assert (done.returncode, done.stderr) == ([0, 3, 1, 4][VERDICTS.index(document["verdict"])], b"")
    return done.stdout.decode()


def junit(document):
    suite = ElementTree.fromstring(render(document, "junit")).find("testsuite")
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == [
        len(suite.findall(path)) for path in ("testcase", "*/failure", "*/error", "*/skipped")]
    return [(case.get("name"), next((part.tag for part in case if part.tag in ("failure", "error", "skipped")), None))
            for case in suite.iter("testcase")]


def ctrf(document):
    results = json.loads(render(document, "ctrf"))["results"]
    statuses = [test["status"] for test in results["tests"]]
    assert results["summary"]["tests"] == len(statuses)
    assert all(results["summary"][key] == statuses.count(key) for key in ("passed", "failed", "skipped", "other"))
    return [(test["name"], test["status"], test["rawStatus"]) for test in results["tests"]]


def metrics(document):
    """As {name: [(labels, value)]}."""
    found = {}
    lines = [line for line in render(document, "prometheus").split("\n")[:-1] if not line.startswith("#")]
    assert len({line.rsplit(" ", 1)[0] for line in lines}) == len(lines)
    for line in lines:
        name, labels, value = re.fullmatch(r"fabricgate_(\w+)\{(.*)\} (\S+)", line).groups()
        pairs = {key: re.sub(r"\\(.)", r"\1", word) for key, word in re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels)}
        found.setdefault(name, []).append((pairs, float(value)))
    return found


def table(document):
    heading, *rows = csv.reader(io.StringIO(render(document, "csv"), newline=""), strict=True)
    assert rows and all(len(row) == len(heading) for row in rows)
    return [dict(zip(heading, row)) for row in rows]


def markdown(document):
    """The kinds of element, and the pieces of text."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render(document, "markdown"))
    leaves = [leaf for block in blocks for leaf in block.children or [block]]
    return [leaf.type for leaf in leaves if not leaf.type.startswith("text")], [
        "".join(leaf.content for leaf in block.children) for block in blocks if block.children]


def named(name):
    """Results with that text wherever a user's or a log's can stand."""
    checks, search, findings = result_of("fail"), result_of("plan"), result_of("error")
    checks["checks"][0] |= {"name": name, "fabric": name, "source": name}
    checks["provenance"] |= {"host": name, "command": ["fabricgate", "analyze", name]}
    findings["findings"] = checks["findings"] = [checks["findings"][0] | {
        "id": name, "node": name, "device": name, "message": name, "remedy": name,
        "evidence": [{"file": name, "line": 1, "text": name}]}]
    search["localization"] |= {"faulty": [{"node": name, "nic": name, "ticket": [name]}],
                               "switches": [{"switches": [name]}]}
    sweep = findings | {"verdict": "fail", "sweep": {"variable": name, "values": [{"value": name, "median_gbs": 1}]}}
    return checks, search, findings, sweep


def spelt(name):
    return re.sub(r"[\0-\x1f\x7f]", lambda match: f"\\x{ord(match[0]):02x}", name)


@pytest.mark.parametrize("name", cases(WITH_EVERY_FORMAT))
def test_every_format_gives_each_commands_verdict(name):
    document = result_of(name)
    verdict = document["verdict"]
    tests = ctrf(document)
    assert [raw for _, _, raw in tests][:len(document["checks"])] == [check["verdict"] for check in document["checks"]]
    assert max(VERDICTS.index(raw) for _, _, raw in tests) == VERDICTS.index(verdict)
    assert all((status == "passed") == (raw == "pass") for _, status, raw in tests)
    tags = {"pass": None, "fail": "failure", "inconclusive": "error", "error": "error"}
    skipped = {"stage " + stage["name"] for stage in document["acceptance"]["skipped"]} if name == "accept" else set()
    assert {test for test, status, _ in tests if status == "skipped"} == skipped
    assert junit(document) == [(test, "skipped" if test in skipped else tags[raw]) for test, _, raw in tests]
    assert {labels["verdict"]: value for labels, value in metrics(document)["verdict"]} == {
        word: word == verdict for word in VERDICTS}
    assert {row["verdict"] for row in table(document)} == {verdict}
    headline = document["acceptance"]["decision"] if name == "accept" else verdict
    assert markdown(document)[1][0].startswith(headline.upper() + ": fabricgate ")


@needs_corpus
@pytest.mark.parametrize("name", cases(WITH_EVERY_FORMAT))
def test_ctrf_fits_its_schema(name):
    schema = json.loads((CORPUS / "schemas/ctrf.schema.json").read_text())
    jsonschema.Draft7Validator(schema).validate(json.loads(render(result_of(name), "ctrf")))


@needs_promtool
@pytest.mark.parametrize("name", cases([*WITH_EVERY_FORMAT, "odd"]))
def test_promtool_accepts_the_metrics(name):
    for document in named("".join(ODD)) if name == "odd" else [result_of(name)]:
        done = subprocess.run(["promtool", "check", "metrics"], input=render(document, "prometheus").encode(),
                              capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


def test_there_is_one_test_for_each_check_and_names_do_not_repeat():
    document = result_of("several")
    for check, name in zip(document["checks"], ["a", "a #2", "a"], strict=True):
        check["name"] = name
    assert junit(document) == [("a", None), ("a #2", "failure"), ("a #3", "error")]
    assert ctrf(document)[2] == ("a #3", "failed", "inconclusive")
    assert len(metrics(document)["check_verdict"]) == 12
    assert junit(result_of("error")) == [("fabricgate analyze", "error")]


@pytest.mark.parametrize("verdict, tag", [("inconclusive", "error"), ("fail", "failure"), ("error", "error")])
def test_a_fault_outside_the_checks_is_not_green(verdict, tag):
    document = result_of("pass") | {"verdict": verdict, "findings": [{"id": "node.lost", "message": "gpu7 is gone"}]}
    assert [kind for _, kind in junit(document)] == [None, tag]
    assert ctrf(document)[1] == ("fabricgate analyze", "failed", verdict)
    assert "gpu7 is gone" in json.loads(render(document, "ctrf"))["results"]["tests"][1]["message"]


@pytest.mark.parametrize("strict", [False, True])
def test_a_node_that_was_left_out_is_a_test_of_its_own(strict):
    findings = [{"id": "run.strict", "severity": "error", "message": "gpu7 was left out"}] * strict
    document = {"schema": "fabricgate.result/1", "verdict": "fail" if strict else "pass", "findings": findings,
                "checks": [{"name": "net", "verdict": "pass"}], "left_out": [{"name": "gpu7", "reason": "cordoned"}]}
    assert junit(document) == [("net", None), ("node gpu7", "failure" if strict else "skipped")]
    assert [test[1] for test in ctrf(document)] == ["passed", "failed" if strict else "skipped"]
    assert "cordoned" in render(document, "junit") and "cordoned" in render(document, "ctrf")


def test_figures_come_through_in_base_units_and_what_is_unknown_is_left_out():
    document = result_of("fail")
    document["provenance"] |= {"started": "2026-01-31T09:30:00Z", "seconds": 2.5}
    values = {name: samples[0][1] for name, samples in metrics(document).items()}
    assert (values["check_busbw_bytes_per_second"], values["check_floor_bytes_per_second"]) == (80e9, 500e9)
    assert (values["start_time_seconds"], values["duration_seconds"], values["findings"]) == (1769851800, 2.5, 1)
    summary = json.loads(render(document, "ctrf"))["results"]["summary"]
    assert (summary["start"], summary["stop"]) == (1769851800000, 1769851802500)
    assert [(row["bytes"], row["busbw_gbs"], row["floor_gbs"]) for row in table(document)[-2:]] == [
        (str(4 << 30), "72", ""), (str(8 << 30), "80", "500")]
    document["provenance"] = document["checks"][0]["busbw_gbs"] = document["checks"][0]["rows"][0]["busbw_gbs"] = None
    assert not {"check_busbw_bytes_per_second", "start_time_seconds"} & set(metrics(document))
    assert table(document)[0]["busbw_gbs"] == ""


def test_a_check_with_no_rows_stays_in_the_csv():
    document = result_of("several")
    document["checks"][1]["rows"] = []
    assert [row["bytes"] for row in table(document) if row["check_verdict"] == "fail"] == [""]


@needs_standin
def test_localize_gives_each_nodes_class():
    document = result_of("localize")
    search = document["localization"]
    classes = {node: kind for kind in ("healthy", "undecided") for node in search[kind]} | {"gpu3": "faulty"}
    assert {row["name"]: row["class"] for row in table(document)} == classes and len(classes) == 5
    assert {labels["node"]: labels["class"] for labels, _ in metrics(document)["localize_node"]} == classes
    assert set(search["faulty"][0]["ticket"]) <= set(markdown(document)[1])


@pytest.mark.parametrize("name", ODD)
def test_odd_text_stays_text(name):
    documents, shown = named(name), spelt(name)
    checks, search, findings, sweep = documents
    assert junit(checks) == [(shown.replace("\uffff", "\ufffd"), "failure")]
    assert ctrf(checks)[0][0] == shown
    assert metrics(checks)["finding_occurrences"][0][0]["node"] == shown
    assert metrics(search)["localize_switch"][0][0]["switch"] == shown
    cell = "'" + shown if shown.strip()[0] in "=+-@" else shown
    assert {table(checks)[0]["check"], table(search)[0]["name"], table(findings)[0]["message"],
            table(sweep)[0]["variable"], table(sweep)[0]["value"]} == {cell}
    for document, ordinary in zip(documents, named("a")):
        kinds, texts = markdown(document)
        assert kinds == markdown(ordinary)[0] and shown.strip() in "".join(texts)


@pytest.mark.parametrize("form", ["junit", "ctrf", "prometheus", "csv", "markdown"])
def test_bytes_that_are_not_utf8_are_replaced(tmp_path, form):
    log = tmp_path / "a\udcffb.log"
    log.write_text(text(Job("socket").lines()))
    done = program("analyze", log, "--fabric", "roce", "--format", form)
    assert done.returncode == 1 and ("a\ufffdb.log" in done.stdout.decode()) == (form != "prometheus")


def test_markdown_of_512_faulty_nodes_fits_a_comment_and_says_what_it_left_out():
    document, check = result_of("plan"), result_of("pass")["checks"][0]
    nodes = [f"gpu{number:03}" for number in range(512)]
    document |= {"verdict": "fail", "checks": [check] * 511 + [check | {"name": "last", "verdict": "fail"}],
                 "findings": [{"id": f"kind.{node}", "node": node, "message": node + "é*" * 500} for node in nodes]}
    document["localization"]["faulty"] = [{"node": node, "ticket": ["slow " * 60]} for node in nodes]
    page = render(document, "markdown")
    assert len(page) < 65536 and "| last | FAIL |" in page and "| faulty | 512 | gpu\\[000-511\\] |" in page
    assert page.count("- **error**") + int(re.search(r"And (\d+) more findings", page)[1]) == 512
