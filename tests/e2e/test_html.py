"""The HTML report, as Chromium shows it."""
import json
import re
import subprocess

import pytest

import simulated_results as simulated
from browser import INSTALLED, Browser
from harness import SOURCE, STANDIN, needs_standin
from logs import Job, text
from nodes import roce_node

pytestmark = pytest.mark.skipif(not INSTALLED, reason="chromium and chromedriver are not installed")
MARKUP = "<b id='x'>\"a\" &amp; {} </pre></title><!-- $(b)\n=1"
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
CLIPPED = "[...document.querySelectorAll('.scroll')].filter(one => one.scrollWidth > one.clientWidth + 1).length"


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def show(browser, fabricgate, tmp_path):
    """Opens a result's report, which must be small, silent, self-contained and no wider than the window."""
    def open_report(result):
        page = tmp_path / f"report{len(list(tmp_path.glob('*.html')))}.html"
        done = fabricgate("report", "-", "--out", page, stdin=json.dumps(result).encode(), text=True)
        assert page.exists(), done.stdout + done.stderr
        assert page.stat().st_size < 5e6
        assert browser.open(page) == ([], [page.as_uri()])
        assert browser.texts("h1") == [result["verdict"]] and browser.texts("script, details") == []
        assert bool(browser.texts(".notice")) == result["staged"]
        for width in (360, 1000):
            browser.resize(width)
            assert browser.value(OVERFLOW) <= 0
        return browser
    return open_report


def heat_rows(page):
    rows = page.value("[...document.querySelectorAll('#rails tbody tr')].map(row => "
                      "[...row.cells].map(cell => cell.tagName == 'TH' ? cell.firstChild.data : cell.textContent))")
    return {node: cells for node, *cells in rows}


def test_the_browser_notices_a_request_and_an_error(browser, tmp_path):
    (tmp_path / "page.html").write_text("<img src='absent.png'>")
    messages, requests = browser.open(tmp_path / "page.html")
    assert messages and (tmp_path / "absent.png").as_uri() in requests


@pytest.mark.parametrize("rails", [8, 32])
def test_512_nodes_show_the_odd_ones_first_and_fit_a_printed_page(show, rails):
    page = show(simulated.run(512, rails))
    rows = heat_rows(page)
    assert list(rows) == ["sim512", "sim511", "sim002"]
    assert (rows["sim512"][5], rows["sim511"][2], rows["sim002"]) == ("×60", "!20", ["–"] * rails)
    assert page.texts("#rails thead span") == [f"mlx5_{rail}" for rail in range(rails)]
    assert len(page.texts(".strips span")) == 509 and len(page.texts(".strips i")) == 509 * rails
    assert page.texts("h2") == ["Checks", "Nodes and rails", "GPU-to-NIC paths", "Findings", "Reproducing this result"]
    assert page.value("document.body.scrollHeight") < 5000 and page.value(CLIPPED) == 0
    page.devtools("Emulation.setEmulatedMedia", media="print")
    page.resize(695)  # A4, less the margins
    overflow = page.value(OVERFLOW)
    page.devtools("Emulation.setEmulatedMedia", media="")
    assert overflow <= 0
    if rails == 8:
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf())) <= 6


def test_the_chart_puts_each_line_at_its_figure_and_keeps_labels_apart(show):
    page = show(simulated.run(6))
    assert page.texts("svg g text") == ["line rate 400", "baseline 370.9", "floor 320", "measured 235.3"]
    zero, rate, floor = (page.value(f"document.querySelector('{line}').y1.baseVal.value")
                         for line in ("line.axis", ".rate line", ".floor line"))
    dots = page.value("[...document.querySelectorAll('.measured circle')].map(c => [c.cx, c.cy].map("
                      "length => length.baseVal.value))")
    assert [(zero - y) / (zero - rate) * 400 for y in (floor, dots[-1][1])] == pytest.approx([320, 235.3], abs=1)
    assert dots[1][0] - dots[0][0] == pytest.approx(dots[-1][0] - dots[-2][0], abs=2)
    close = simulated.run(6)
    close["checks"][0] |= {"floor_gbs": 371, "line_rate_gbs": 372}
    tops = show(close).value("[...document.querySelectorAll('svg g text')].map(t => t.getBBox().y)")
    assert all(lower - upper >= 13 for upper, lower in zip(tops, tops[1:]))


def test_nics_that_are_all_idle_are_not_drawn_as_healthy(show):
    result = simulated.run(6)
    for node in result["checks"][0]["nodes"]:
        node["traffic"] = [nic | {"sent_bytes": 1000} for nic in node["traffic"]]
    page = show(result)
    assert len(page.texts("#rails td.h0")) == len(page.texts("#rails td")) == 48


def test_a_search_of_512_does_not_shade_a_healthy_partner_or_a_rail_it_never_tried(show):
    page = show(simulated.search(512, 32))
    rows = heat_rows(page)
    assert list(rows) == ["sim512", "sim511"] and set(rows["sim511"]) == {"–"}
    assert rows["sim512"][:5] == ["32", "98", "98", "98", "×25"]
    assert page.texts(".strips .h0, .strips .h1, .strips .h2") == []
    assert "Not measured on any of these: rail " in page.text("#rails")
    assert page.texts("#search article h3") == [
        "faulty sim512 mlx5_3", "undecided uplink leaf7 to spine2", "undecided sim511", "healthy 510 nodes"]
    assert page.text(".headline").startswith(
        "1 suspected fault in the network; 1 faulty, 1 undecided and 510 healthy nodes")
    assert "486 steadier nodes" in page.text("#search") and page.texts("#checks .badge") == []


def test_512_checks_and_8192_findings_fold(show):
    page = show(simulated.crowd())
    overview = page.texts("#checks > .scroll tbody tr")
    assert all(simulated.name(number) in "".join(overview[:40]) for number in range(10, 401, 10))
    assert "fail" in overview[40] and "510" in overview[40] and "461 checks" in overview[41]
    assert "warning sim[001-512] mlx5_0 nic.setting" in page.texts("#findings h3")
    assert "8192 warnings" in page.text("#findings") and page.value("document.body.scrollHeight") < 15000


@pytest.mark.parametrize("make", [simulated.run, simulated.search])
def test_every_text_of_a_result_stays_text(show, make):
    def spoil(value, key=""):
        if isinstance(value, dict):
            return {name + MARKUP * (key in ("env", "setup")): spoil(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [spoil(inner, key) for inner in value]
        fixed = ("schema verdict severity engine proof counter_proof origin purpose ending part place").split()
        return value + MARKUP + "w" * 150 + "\x1b\u202e" if isinstance(value, str) and key not in fixed else value
    page = show(spoil(make(6)))
    assert page.texts("#x") == [] and "\u202e" not in page.text("body")
    assert all(MARKUP in section for section in page.texts("section, title"))
    assert "w\\x1b\\u202e" in page.text("#findings")


def test_the_command_gives_a_shell_the_same_words_and_an_older_result_says_it_has_none(show):
    result = simulated.run(6)
    result["provenance"] |= {"command": ["fabricgate", "analyze", MARKUP, ""], "env": {"NCCL_X": "a b"}}
    words = subprocess.check_output(["sh", "-c", "printf '%s\\0' " + show(result).text("#command")], text=True)
    assert words.split("\0")[:-1] == ["env", "NCCL_X=a b", "fabricgate", "analyze", MARKUP, ""]
    assert "does not record the command" in show(result | {"provenance": None}).text("#reproduce")


def test_only_a_pass_looks_like_one(show, analyze, fabricgate, tmp_path):
    looks = {}
    for outcome in (analyze(Job().lines(), "--min-busbw", 70),
                    analyze(Job().heading() + Job().table(), "--fabric", "roce"),
                    analyze(Job().lines(), "--min-busbw", 90), fabricgate("analyze", tmp_path / "absent")):
        page = show(outcome.json)
        looks[outcome.json["verdict"]] = page.value(
            "(style => [style.clipPath, style.backgroundColor])(getComputedStyle(document.querySelector('h1 .badge'), "
            "'::before'))")
        assert ("not a pass" in page.text("#verdict")) == (outcome.code > 1)
        assert all(one["message"] in page.text("#verdict") for one in outcome.json["findings"][:1] if outcome.code)
    passing = looks.pop("pass")
    assert len(looks) == 3 and all(shape != passing[0] and colour != passing[1] for shape, colour in looks.values())


def test_a_log_against_a_baseline(show, fabricgate, tmp_path):
    for busbw in (79, 80, 82, 60):
        (tmp_path / f"{busbw}.log").write_text(text(Job(busbw=busbw).lines()))
    fabricgate("baseline", "capture", *(tmp_path / f"{busbw}.log" for busbw in (79, 80, 82)), "--out", tmp_path / "b")
    page = show(fabricgate("analyze", tmp_path / "60.log", "--baseline", tmp_path / "b").json)
    assert {"baseline 80", "measured 60"} < set(page.texts("svg g text"))
    assert page.texts("tr.key td")[0] == "8 GiB gated" and "NVIDIA GB300" in page.text("#reproduce")


@needs_standin
def test_a_run(show, stage):
    stage.add(roce_node)
    page = show(stage.run().json)
    assert page.texts("#paths td") == ["PIX", "PHB", "PHB", "PIX"] and "NCCL_IB_HCA" in page.text("#reproduce")
    assert heat_rows(page) == {"gpu01": ["–", "–"], "gpu02": ["–", "–"]}
    assert stage.run("--format", "html", text=True).stdout.startswith("<!DOCTYPE html>")


@needs_standin
def test_a_sweep(show, fabricgate, stage):
    stage.add(roce_node)
    page = show(fabricgate("sweep", "--env", "STANDIN_FAULT=socket:2,nogdr:0", "--repeats", 1, *stage.flags,
                           "--max-bytes", "4K", "--iterations", 2,
                           env={"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder}).json)
    assert page.texts("#sweep tr.key td")[0] == "nogdr:0 recommended" and len(page.texts("#sweep rect")) == 1
    assert "failed 1 time" in page.text("#sweep") and "no valid result" in page.text("#sweep")


@needs_standin
def test_a_search(show, fabricgate, stage):
    stage.add(roce_node, 5)
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder, "STANDIN_BUSBW": "0.002",
           "STANDIN_HOST_FAULT": "slow-nic=mlx5_1:gpu03"}
    result = fabricgate("localize", *stage.flags, "--max-bytes", "32K", "--iterations", 3, "--min-busbw", "0.0001",
                        env=env).json
    page, search = show(result), result["localization"]
    assert page.texts("article.faulty li") == search["faulty"][0]["ticket"]
    assert page.texts("#search pre") == [search["healthy_list"], "\n".join(search["commands"])]
    rows = heat_rows(page)
    assert list(rows)[0] == "gpu03" and rows["gpu03"][page.texts("#rails thead span").index("rail 1")][0] == "×"
    assert len(page.texts("#rails td.flagged")) == 1


def test_an_audit(show, fabricgate, tmp_path):
    for source in (SOURCE / "configs/examples/small-fabric").iterdir():
        (tmp_path / source.name).write_text(source.read_text().replace("mtu 9216", "mtu 1500", "leaf1" in source.name))
    result = fabricgate("audit", tmp_path).json
    page = show(result)
    assert all(checked in page.text("#audit") for checked in result["audit"]["checked"])
    places = [place for one in result["findings"] for place in one["places"]]
    assert result["verdict"] == "fail" and all(place["node"] in page.text("#findings") for place in places)


def test_doctor_and_a_topology(show, fabricgate, tmp_path):
    roce_node(tmp_path / "n1", down=[1])
    roce_node(tmp_path / "n2")
    page = show(fabricgate("doctor", "--stage", f"n2={tmp_path}/n2", "--stage", f"n1={tmp_path}/n1").json)
    rows = heat_rows(page)
    assert list(rows) == ["n1", "n2"] and rows["n1"][1][0] == "×" and "×" not in "".join(rows["n2"])
    assert page.texts("#rails td") == ["400", "×0", "400", "400"] and "2 x ConnectX-7" in page.text("#hardware")
    page = show(fabricgate("topo", "--root", tmp_path / "n2").json)
    assert page.texts("#paths td") == ["PIX", "PHB", "PHB", "PIX"] and "No traffic was" in page.text("#verdict")
