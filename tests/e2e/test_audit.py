"""`audit` on generated fabrics: healthy ones pass, and each fault is reported at its own place and nowhere else."""
import itertools
import re
import subprocess

import pytest

from fabric_faults import FAULTS, a_downlink, change, first_and_last_nic, renumber, swap
from fabric_files import SECRET
from fabric_generator import ADAPTIVE, CONFIG_DB, LEAF, SPINE, large, single_switch, three_tier, two_tier
from harness import PROGRAM, SOURCE, clean_env

FABRICS = {
    "256-adaptive": lambda: two_tier(ADAPTIVE),
    "256-config-db": lambda: two_tier(CONFIG_DB),
    "breakout-adaptive": lambda: two_tier(ADAPTIVE, breakout=True),
    "breakout-config-db": lambda: two_tier(CONFIG_DB, breakout=True),
    "three-tiers-adaptive": lambda: three_tier(ADAPTIVE),
    "three-tiers-config-db": lambda: three_tier(CONFIG_DB),
    "single-switch": single_switch,
}


@pytest.fixture
def audit(fabricgate, tmp_path):
    numbers = itertools.count()

    def run(fabric, *arguments, profile=True, **files):
        folder = fabric.write(tmp_path / f"saved{next(numbers)}", **files)
        outcome = fabricgate("audit", folder, *(["--profile", fabric.profile] if profile else []), *arguments)
        assert SECRET not in outcome.stdout + outcome.stderr
        return outcome
    return run


def problems(run):
    return [finding for finding in run.json["findings"] if finding["severity"] != "info"]


def blamed(run):
    return {(place["node"], place["device"]) for finding in problems(run) for place in finding["places"]}


def assert_only(run, finding, places):
    report = "\n".join(f"{each['severity']} {each['id']}: {each['message']}" for each in problems(run))
    assert {each["id"] for each in problems(run)} == {finding}, report
    assert blamed(run) == places, report
    assert run.code == 1 and not run.ids("warning"), report
    assert all(each["remedy"] for each in problems(run)), report


@pytest.mark.parametrize("left_out", [{}, {"lldp": False}, {"plan": False}], ids=["both", "plan", "lldp"])
@pytest.mark.parametrize("name", FABRICS)
def test_a_healthy_fabric_is_clean(audit, name, left_out):
    fabric = FABRICS[name]()
    for profile in (True, False):
        run = audit(fabric, profile=profile, **left_out)
        assert problems(run) == [] and run.code == 0
        assert run.json["audit"]["counts"]["switch configurations"] == len(fabric.switches)
        assert [each["path"] for each in run.json["audit"]["inputs"] if not each["kind"]] == []


def test_three_tiers_may_have_one_as_for_all_spines(audit):
    fabric = three_tier(ADAPTIVE)
    for spine in fabric.tier(SPINE):
        renumber(fabric, spine, 65100)
    assert problems(audit(fabric)) == []


@pytest.mark.parametrize("shape", [two_tier, three_tier])
@pytest.mark.parametrize("inject, style", [(inject, style) for inject in FAULTS for style in inject.styles])
def test_one_fault_is_found_and_nothing_else_is_blamed(fabricgate, tmp_path, inject, style, shape):
    fabric = shape(style)
    places = inject(fabric)
    folder = fabric.write(tmp_path, **inject.files)
    assert_only(fabricgate("audit", folder, "--profile", fabric.profile), inject.finding, places)
    if not inject.needs_profile:
        assert_only(fabricgate("audit", folder), inject.finding, places)


@pytest.mark.parametrize("settings, finding", [({"pfc": ()}, "qos.pfc"), ({"wred": None}, "qos.ecn")])
def test_a_port_left_out_of_the_qos_commands_is_found(audit, settings, finding):
    fabric = single_switch()
    places = change(fabric, ("switch1", "Ethernet77"), **settings)
    for profile in (True, False):
        assert_only(audit(fabric, profile=profile), finding, places)


@pytest.mark.parametrize("style, port", [(ADAPTIVE, "Ethernet33/2"), (CONFIG_DB, "Ethernet260")])
def test_half_of_a_breakout_is_blamed_without_the_other(audit, style, port):
    fabric = two_tier(style, breakout=True)
    places = change(fabric, ("leaf3", port), mtu=1500)
    assert_only(audit(fabric), "link.mtu", places)


def test_a_swapped_cable_is_reported_with_its_planned_port(audit):
    fabric = two_tier(ADAPTIVE)
    cables = first_and_last_nic(fabric)
    swap(fabric, *cables)
    texts = [f"{each['message']} {each['remedy']}" for each in problems(audit(fabric))]
    for cable in cables:
        assert any(all(word in text for word in cable.lower + cable.upper) for text in texts), texts


def test_cables_at_the_limit_of_their_optics_pass(audit):
    fabric = three_tier(ADAPTIVE)
    for cable in fabric.plan:
        cable.metres = {"VR4": 50, "DR4": 500, "FR4": 2000}[cable.optics.split()[-1]]
    assert problems(audit(fabric)) == []


def test_a_saved_ar_enable_does_not_prove_the_reboot(audit):
    fabric = two_tier(ADAPTIVE)
    for switch in fabric.switches.values():
        switch.ar_running = None
    run = audit(fabric)
    finding = run.finding("ar.unconfirmed")
    assert not run.ids("error")
    assert all(text in finding["message"] + finding["remedy"] for text in ("show ar config", "show doroce status"))


def test_absent_tables_are_one_note_that_names_no_port(audit):
    run = audit(single_switch())
    assert run.ids().count("audit.not-checked") == 1
    note = run.finding("audit.not-checked")
    assert note["severity"] == "info" and not note["places"] and "Ethernet" not in note["message"]
    assert all(word in note["message"] for word in ("DSCP", "buffer", "watchdog"))


def test_the_profile_overrules_a_fabric_that_is_wrong_everywhere(audit):
    fabric = two_tier(CONFIG_DB)
    ends = {(switch.name, port) for switch in fabric.switches.values() for port in switch.ports}
    for end in ends:
        change(fabric, end, pfc=(4,))
    run = audit(fabric, doctor=False)
    assert run.ids("error") == ["qos.pfc"] and blamed(run) == ends


def test_one_fault_on_a_thousand_ports_is_one_finding(audit):
    fabric = large(CONFIG_DB, 2048)
    ends = {(leaf.name, port) for leaf in fabric.tier(LEAF) for port in list(leaf.ports)[::4]}
    for end in ends:
        change(fabric, end, pfc=())
    run = audit(fabric)
    assert len(ends) == 1024 and len(problems(run)) == 1
    assert_only(run, "qos.pfc", ends)
    assert len(run.finding("qos.pfc")["message"]) < 600


@pytest.mark.parametrize("name", ["256-adaptive", "three-tiers-config-db", "single-switch"])
def test_localize_takes_the_exported_topology(audit, fabricgate, tmp_path, name):
    fabric, topology = FABRICS[name](), tmp_path / "topology.yaml"
    assert audit(fabric, "--topology-out", topology).code == 0
    run = fabricgate("localize", "--dry-run", "--launcher", "ssh", "--nodes", ",".join(fabric.servers),
                     "--topology", topology)
    assert run.code == 0 and problems(run) == []
    pairs = [trial["nodes"] for trial in run.json["localization"]["trials"]]
    assert sorted(node for pair in pairs for node in pair) == fabric.servers
    leaf_of = {cable.lower[0]: cable.upper[0] for cable in fabric.plan if cable.lower[1] == "eth0"}
    assert all(leaf_of[one] == leaf_of[other] for one, other in pairs)


def test_a_truncated_file_stops_the_audit(fabricgate, tmp_path):
    fabric = two_tier(CONFIG_DB)
    path = fabric.write(tmp_path) / a_downlink(fabric).upper[0] / "config_db.json"
    text = path.read_text()
    text = text[:text.index(SECRET) + len(SECRET)]
    path.write_text(text)
    run = fabricgate("audit", tmp_path)
    assert run.code == 4 and run.ids() == ["input.damaged"] and SECRET not in run.stdout + run.stderr
    message = run.finding("input.damaged")["message"]
    assert str(path) in message and f"line {len(text.splitlines())}" in message


def test_a_file_with_nothing_to_check_is_inconclusive(fabricgate, tmp_path):
    (two_tier(ADAPTIVE).write(tmp_path) / "leaf5.conf").write_text("Connection refused\n")
    run = fabricgate("audit", tmp_path)
    assert run.code == 3 and "leaf5.conf" in run.finding("audit.nothing")["message"]


def test_the_manuals_walk_through_prints_what_it_shows(tmp_path):
    (tmp_path / "configs").symlink_to(SOURCE / "configs")
    sessions = "".join(re.findall(r"```console\n(.*?)```", (SOURCE / "docs/guides/audit.md").read_text(), re.DOTALL))
    env, codes = clean_env(), []
    env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"
    for step in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)
        assert done.stdout.split() == shown.split(), command
        if command.startswith("fabricgate"):
            codes.append(done.returncode)
    assert codes == [0, 1, 0]
