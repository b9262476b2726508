"""The HTML report, as Chromium shows it."""
import json
import re
import subprocess

import pytest

import simulated_acceptance as acceptances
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
        outcome = result["acceptance"]["decision"] if "acceptance" in result else result["verdict"]
        assert browser.texts("h1 .badge") == ["plan" if result.get("acceptance", {}).get("dry_run") else outcome]
        assert browser.texts("script, details") == []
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


def table_rows(page, selector):
    return page.value("[...document.querySelectorAll(arguments[0] + ' tbody tr')].map(row => "
                      "[...row.cells].map(cell => cell.textContent))", selector)


def pair_cells(page, number=1):
    """The labels of a map of pairs, and its cells by the labels that they are drawn beside and below."""
    labels, cells = page.value("""(map => {
        const box = one => one.getBoundingClientRect();
        const label = (kind, cell, side) => [...map.querySelectorAll(kind)].find(
            one => Math.abs(box(one)[side] - box(cell)[side]) < 2).textContent;
        return [[...map.querySelectorAll('.row')].map(one => one.textContent), [...map.querySelectorAll('i')].map(
            cell => [label('.row', cell, 'top'), label('.column', cell, 'left'), cell.className, cell.textContent])];
    })(document.querySelectorAll('.pairs')[arguments[0]])""", number - 1)
    return labels, {(row, column): (shade, text) for row, column, shade, text in cells}


def first_screen(page):
    page.resize(1280)
    assert page.value("document.querySelector('nav').getBoundingClientRect().top") <= 800
    return page.text("header")


def test_an_acceptance_of_16_nodes(show):
    result = acceptances.accept(16, acceptances.THREE_FAULTS)
    page = show(result)
    assert all(fact in first_screen(page) for fact in ("aurora-16", "2026-01-31 09:30 UTC", "at least 333 GB/s"))
    assert table_rows(page, ".obstacles") == [
        ["rejected", fault["node"], "{part}: {cause}".format(**fault["repair"]), fault["repair"]["action"]]
        for fault in result["localization"]["faulty"]]
    assert page.texts("h2") == [
        "Nodes by stage", "Stages", "Bandwidth against scale", "Pairs of nodes", "History", "Inventory", "Tickets",
        "The fastest pair", "Findings", "Reproducing this result", "Signatures"]
    rows = table_rows(page, "#nodes")
    assert [row[0] for row in rows[:4]] == ["sim003", "sim007", "sim012", "sim001"] and len(rows) == 16
    assert rows[0][5:] == ["fail 121"] + ["–"] * 5
    labels, cells = pair_cells(page)
    assert labels[-3:] == ["sim003", "sim007", "sim012"]
    assert len(cells) == 2 * result["localization"]["pairs_tried"]
    assert all((cell == ("h0", "33")) == ("sim003" in pair) for pair, cell in cells.items())
    assert all(fact in page.text("#sign") for fact in ("aurora-16", "rejected: 3 of 16", "Staged", "Signature"))


def test_an_acceptance_of_512_nodes_names_dozens_of_faults_on_its_first_screen_and_prints(show):
    result = acceptances.with_network_faults(acceptances.accept(512, acceptances.dozens_of_faults(512, 36)))
    page = show(result)
    assert "uplink leaf2 to spine1" in first_screen(page) and page.value(CLIPPED) == 0
    parts_by_action = {row[3]: row[2].split("; ") for row in table_rows(page, ".obstacles")}
    for fault in result["localization"]["faulty"]:
        assert any(part.startswith(fault["repair"]["part"] + ": ") and fault["node"][-3:] in part
                   for part in parts_by_action[fault["repair"]["action"]])
    rows = table_rows(page, "#nodes")
    assert [row[1] for row in rows] == ["rejected"] * 36 + ["accepted"] * 16
    accepted = [node for node in result["acceptance"]["nodes"] if node["decision"] == "accepted"]
    assert float(rows[36][5]) == min(node["stages"][3]["busbw_gbs"] for node in accepted[:30])
    assert len(page.texts(".pairs .row")) <= 66 and page.value("document.documentElement.outerHTML.length") < 300000
    page.devtools("Emulation.setEmulatedMedia", media="print")
    page.resize(695)  # A4, less the margins
    overflow = page.value(OVERFLOW)
    page.devtools("Emulation.setEmulatedMedia", media="")
    assert overflow <= 0


def test_the_chart_of_scale_puts_each_collective_and_limit_at_its_figure(show):
    page = show(acceptances.with_network_faults(acceptances.accept(16)))
    rows = table_rows(page, "#scale")
    assert [row[0] for row in rows] == ["2", "4", "8", "16"] == page.texts("#scale text[text-anchor=middle]")[3::-1]
    assert rows[-1][-3:] == ["19", "fail 19", "28"] and len(page.texts("#scale .failed")) == 1
    zero = page.value("document.querySelector('#scale line.axis').y1.baseVal.value")
    for column, line in {1: ".first:not(.limit)", 3: ".first.limit", 7: ".third:not(.limit)"}.items():
        heights = page.value(f"[...document.querySelectorAll('{line} circle')].map(dot => dot.cy.baseVal.value)")
        assert [400 * (zero - y) / zero for y in heights] == pytest.approx([float(row[column]) for row in rows], abs=1)


def test_a_retest_an_interrupted_run_and_a_plan(show):
    page = show(acceptances.repaired())
    assert [(row[0], row[2], row[5]) for row in table_rows(page, ".history")] == [
        (node, stage, "2026-02-02 14:28 UTC")
        for node, stage in (("sim003", "pairs"), ("sim007", "soak"), ("sim012", "inventory"))]
    assert page.texts(".obstacles, #tickets") == []
    page = show(acceptances.accept(128, stop_before="rails"))
    assert all("Incomplete" in page.text(part) for part in ("header", "#sign")) and page.texts(".accepted") == []
    assert len(table_rows(page, "#nodes")) == 16
    assert show(acceptances.plan()).texts("h2") == ["Plan", "Reproducing this result"]


def test_every_text_of_an_acceptance_stays_text(show):
    result = acceptances.with_network_faults(acceptances.accept(16, acceptances.THREE_FAULTS))
    page = show(acceptances.with_text(result, MARKUP + "w" * 150 + "\x1b\u202e"))
    assert page.texts("#x") == [] and "\u202e" not in page.text("body")
    assert all(MARKUP in section for section in page.texts("section, header, title"))


def test_groups_show_as_blocks_and_each_check_has_its_own_map_of_pairs(show):
    result = acceptances.fleet()
    odd, even = result["localization"]["groups"]
    result["localization"]["trials"] += [{"nodes": odd[:2], "ending": "failed"},
                                         {"nodes": odd[:2], "ending": "measured", "busbw_gbs": 370},
                                         {"nodes": even[:2], "ending": "failed", "rail": 1},
                                         {"nodes": even[:2], "ending": "unsure"}]
    page = show(result)
    labels, cells = pair_cells(page)
    assert labels == odd + even and len(cells) == 17 * 16 and len(page.texts(".pairs b")) == 4
    assert cells.pop(tuple(odd[:2])) == cells.pop(tuple(odd[1::-1])) == ("h0", "×")
    assert all(text == ("100" if (one in odd) == (other in odd) else "38") for (one, other), (_, text) in cells.items())
    assert {pair for pair, (shade, _) in pair_cells(page, 2)[1].items() if shade != "h4"} == {
        ("sim002", "sim005"), ("sim005", "sim002")}


def test_a_large_map_of_pairs_shows_the_worst_pair_of_each_cell_and_shortens_long_names(show):
    names = [f"prod-h200-pool-{number:03}.cluster.example" for number in range(512)]
    trials = [{"nodes": names[index:index + 2], "ending": "measured", "busbw_gbs": 100 if index == 18 else 370}
              for index in range(0, 512, 2)]
    labels, cells = pair_cells(show(simulated.result("pass", [], [], "localize") | {
        "localization": {"healthy": names, "trials": trials}}))
    assert len(labels) == len(cells) == 64
    assert [pair for pair, (shade, _) in cells.items() if shade != "h4"] == [("h200-pool-016 +7",) * 2]
