"""`watch`: what changed on a node's links between two readings."""
import pytest

from nodes import CONNECTX7, CONNECTX_VF, Node
from watched import Watched, faults


def link(run, name):
    return next(one for one in run.json["link_health"]["links"] if one["name"] == name)


def test_a_quiet_node_passes_and_traffic_is_no_fault(watched, watch):
    watched.count(0, port_xmit_data=10 ** 12, np_cnp_sent=10 ** 9, packet_seq_err=50, rx_prio3_pause=900)
    watched.wait(60)
    run = watch()
    assert (run.code, run.ids()) == (0, [])
    assert 60 <= run.json["link_health"]["compared_seconds"] < 180
    assert link(run, "mlx5_0")["risen"] == {"packet_seq_err": 50, "rx_prio3_pause": 900}
    assert watch(text=True).stdout.startswith("PASS: 4 infiniband links up; 0 errors, 0 warnings\n")


def test_a_link_that_flapped_while_idle_is_named_once(watched, watch):
    watched.count(1, link_downed=30)
    run = watch()
    assert (run.code, faults(run)) == (1, [("link.flap", "mlx5_1", "error")])
    assert "mlx5_1 went down 30 times" in run.finding("link.flap")["message"]
    again = watch()
    assert (again.code, faults(again), link(again, "mlx5_1")["totals"]["flap"]) == (0, [], 30)


def test_flaps_add_up_within_the_window_and_are_then_forgotten(watched, watch):
    codes = []
    for flaps, hours in (1, 1), (2, 1), (3, 1), (4, 7):
        watched.count(1, link_downed=flaps)
        watched.wait(hours * 3600)
        run = watch()
        assert [fault[:2] for fault in faults(run)] == ([("link.flap", "mlx5_1")])
        codes.append(run.code)
    assert codes == [0, 0, 1, 0]


def test_two_counters_that_see_one_flap_at_different_times_count_it_once(watched, watch):
    watched.count(0, link_down_events_phy=0)
    watch()
    for counters in {"link_downed": 1}, {"link_down_events_phy": 1}, {"link_downed": 2, "link_down_events_phy": 2}:
        watched.count(0, **counters)
        assert faults(watch()) == [("link.flap", "mlx5_0", "warning")]


def test_the_errors_of_a_link_that_comes_back_are_excused_once(watched, watch):
    watched.cut(0)
    watch()
    watched.node.write(watched.port(0), {"state": "4: ACTIVE", "phys_state": "5: LinkUp"})
    for total, severity in (5, "warning"), (10, "error"):
        watched.count(0, symbol_error=total)
        assert faults(watch()) == [("link.errors", "mlx5_0", severity)]


def test_a_card_that_does_not_come_back_after_a_reboot_is_a_warning(watched, watch):
    watched.boot("second")
    watched.unplug(watched.cards[3])
    assert faults(watch()) == [("link.lost", "mlx5_3", "warning")]


def test_a_switchs_reboot_fails_no_node(watched, watch):
    for nic in range(4):
        watched.count(nic, link_downed=2, symbol_error=40000, link_error_recovery=3)
    run = watch()
    assert (run.code, set(run.ids("warning"))) == (0, {"link.flap", "link.errors"})
    watched.count(0, symbol_error=40001)
    assert faults(watch()) == []


@pytest.mark.parametrize("counter, rise, minutes, found", [
    ("symbol_error", 2, 1, None), ("symbol_error", 3, 1, ("link.errors", "error")),
    ("symbol_error", 30, 24 * 60, None), ("port_rcv_errors", 4, 1, ("link.errors", "warning")),
    ("port_rcv_errors", 6001, 1, ("link.errors", "error")), ("link_error_recovery", 1, 1, ("link.errors", "warning")),
    ("local_link_integrity_errors", 1, 1, ("link.errors", "error")),
    ("port_xmit_discards", 60001, 1, ("link.drops", "warning")), ("port_xmit_discards", 60001, 20, None),
    ("local_ack_timeout_err", 601, 1, ("link.retransmission", "warning")),
    ("packet_seq_err", 10 ** 9, 1, ("link.retransmission", "warning")),
    ("rx_prio3_pause", 10 ** 9, 1, ("link.pause", "warning")), ("link_downed", 30, 24 * 60, ("link.flap", "error"))])
def test_a_rise_is_judged_by_its_rate(watched, watch, counter, rise, minutes, found):
    watched.count(2, **{counter: rise})
    watched.wait(minutes * 60)
    assert faults(watch()) == ([(found[0], "mlx5_2", found[1])] if found else [])


def test_ndrs_limit_on_symbol_errors_does_not_apply_to_a_slower_link(fabricgate, tmp_path):
    slower = Watched(tmp_path, gbps=200)
    codes = []
    for total in 0, 100, 121:
        slower.count(0, symbol_error=total)
        codes.append(fabricgate(*slower.words()).code)
    assert codes == [0, 0, 1]


@pytest.mark.parametrize("before, after", [(9, 0), (2 ** 32 - 5, 7), (2 ** 31 + 1, 0), (200, 3)])
def test_a_counter_that_was_reset_or_wrapped_is_no_fault_and_counts_again(watched, watch, before, after):
    watched.count(0, link_downed=before)
    watch()
    watched.count(0, link_downed=after)
    run = watch()
    assert (run.code, run.ids()) == (0, ["link.counter-reset"])
    watched.count(0, link_downed=after + 5)
    assert link(watch(), "mlx5_0")["risen"] == {"link_downed": 5}


@pytest.mark.parametrize("counter, most", [("link_downed", 255), ("symbol_error", 65535),
                                           ("local_link_integrity_errors", 15)])
def test_a_saturated_counter_is_reported_and_is_no_fault(watched, watch, counter, most):
    watched.count(3, **{counter: most})
    assert watch().code == 1
    run = watch()
    assert (run.code, faults(run)) == (0, [("link.saturated", "mlx5_3", "warning")])
    assert link(run, "mlx5_3")["saturated"] == [counter]


@pytest.mark.parametrize("reading", [2 ** 32 - 1, 2 ** 64 - 1, "N/A (no PMA)"])
def test_a_counter_that_cannot_be_read_loses_no_flap_and_invents_none(watched, watch, reading):
    watched.count(0, link_downed=1)
    watch()
    watched.count(0, link_downed=reading)
    assert watch().code == 0
    watched.count(0, link_downed=2)
    assert link(watch(), "mlx5_0")["risen"] == {"link_downed": 1}


def test_a_reboot_is_no_fault_even_if_the_counters_are_higher(watched, watch):
    watched.boot("second")
    watched.count(0, link_downed=4)
    run = watch()
    assert (run.code, run.ids(), run.json["link_health"]["compared_seconds"]) == (0, ["watch.rebooted"], None)


def test_a_link_that_is_down_fails_every_reading_until_it_is_up(watched, watch):
    watched.cut(1)
    for run in watch(), watch():
        assert (run.code, faults(run)) == (1, [("port.down", "mlx5_1", "error")])
    watched.node.write(watched.port(1), {"state": "4: ACTIVE", "phys_state": "5: LinkUp"})
    assert watch().code == 0


def test_a_rate_that_fell_on_every_port_is_seen_although_no_peer_is_faster(watched, watch):
    watched.node.write(watched.port(0), {"rate": "200 Gb/sec (2X NDR)"})
    assert faults(watch()) == [("port.slow", "mlx5_0", "error")]
    for nic in range(4):
        watched.node.write(watched.port(nic), {"rate": "200 Gb/sec (2X NDR)"})
    for run in watch(), watch():
        assert faults(run) == [("link.slowed", f"mlx5_{nic}", "error") for nic in range(4)]


def test_a_pcie_link_that_narrowed_is_named_once(watched, watch):
    watched.node.write(watched.cards[2], {"current_link_width": 8})
    assert faults(watch()) == [("pcie.link", "mlx5_2", "error")]
    gpu = watched.node.gpus[0]
    for device in watched.cards[2], gpu:
        (device / "max_link_width").unlink()
    watched.node.write(gpu, {"current_link_width": 4, "current_link_speed": "2.5 GT/s PCIe"})
    assert faults(watch()) == [("pcie.narrowed", "mlx5_2", "error"), ("pcie.narrowed", gpu.name, "warning")]


def test_a_device_that_fell_off_the_bus_stays_an_error(watched, watch):
    watched.unplug(watched.cards[3])
    watched.unplug(watched.node.gpus[1])
    for run in watch(), watch():
        assert faults(run) == [("link.lost", "mlx5_3", "error"), ("gpu.lost", watched.node.gpus[1].name, "error")]


def test_only_the_named_nics_are_watched(watched, watch):
    watched.cut(3)
    assert faults(watch("--nics", "mlx5_[0-2]")) == []


def test_a_bonds_member_is_watched_although_the_bond_stays_up(fabricgate, tmp_path):
    node = Node(tmp_path / "gpu01")
    node.bond(switch=node.add_gpus(1)[0])
    node.management_nic()
    member = node.root / "sys/class/net/bond0p1"
    words = ["watch", "--root", node.root, "--state", tmp_path / "state"]
    node.write(member, {"carrier_down_count": 1, "operstate": "down"})
    assert faults(fabricgate(*words)) == [("port.down", "mlx5_bond_0", "warning")]
    node.write(member, {"operstate": "up"})
    assert faults(fabricgate(*words)) == []
    node.write(member, {"carrier_down_count": 9, "operstate": "down"})
    run = fabricgate(*words)
    assert faults(run) == [("port.down", "mlx5_bond_0", "error"), ("link.flap", "mlx5_bond_0", "error")]
    assert "bond0p1 went down 8 times" in run.finding("link.flap")["message"]


def test_the_planes_behind_a_virtual_function_are_watched(fabricgate, tmp_path):
    node = Node(tmp_path / "gpu01")
    first = node.nic(None, "Ethernet", CONNECTX7, 200, node.add_gpus(1)[0], interface="p0", no_rdma_driver=True)
    node.nic(None, "Ethernet", CONNECTX7, 200, beside=first, interface="p1", no_rdma_driver=True)
    node.link(node.nic("mlx5_0", "Ethernet", CONNECTX_VF, beside=first) / "physfn", first)
    node.management_nic()
    words = ["watch", "--root", node.root, "--state", tmp_path / "state"]
    for flaps, found in (0, []), (5, [("link.flap", "mlx5_0", "error")]):
        node.write(node.root / "sys/class/net/p1", {"carrier_down_count": flaps})
        assert faults(fabricgate(*words)) == found


def test_a_node_with_no_link_does_not_pass(fabricgate, tmp_path):
    run = fabricgate("watch", "--root", Node(tmp_path / "bare").root, "--state", tmp_path / "state")
    assert (run.code, run.ids("warning")) == (3, ["watch.no-links"])


def test_a_finding_is_held_for_as_long_as_asked(watched, watch):
    watched.count(1, link_downed=30)
    watch("--hold", "15m")
    watched.wait(600)
    run = watch("--hold", "15m")
    assert (run.code, faults(run)) == (1, [("link.flap", "mlx5_1", "error")])
    assert "seen 10 min" in run.finding("link.flap")["message"]
    watched.wait(600)
    assert watch("--hold", "15m").code == 0


def test_a_users_threshold_replaces_ours(watched, watch, tmp_path):
    own = tmp_path / "own.yaml"
    own.write_text("links: {counters: {flaps: {kind: flap, counters: [link_downed], window: 1h, fail-above: 0}}}")
    watched.count(1, link_downed=1)
    assert faults(watch("--platforms", own)) == [("link.flap", "mlx5_1", "error")]


@pytest.mark.parametrize("text, cause", [
    ("counters: {a: {kind: flap, counters: [x], window: soon}}", "must be a time"),
    ("counters: {a: {kind: flop, counters: [x], window: 1h}}", "must be one of"),
    ("counters: {a: {kind: flap, window: 1h}}", "needs `counters`"), ("cables: {raw-bre: {}}", "raw-ber"),
    ("cables: {raw-ber: {fail-above: -1}}", "negative"), ("widths: {x: 70}", "2 to 64"),
    ("kernel: [{type: Xid, codes: [9-3], action: fail}]", "range such as")])
def test_a_wrong_threshold_is_refused(watch, tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(f"links: {{{text}}}")
    run = watch("--platforms", tmp_path / "own.yaml")
    assert run.code == 4 and cause in run.finding("input.platforms")["message"]


GPU = "NVRM: Xid (PCI:0000:04:00): "
SWITCH = "nvidia-nvswitch3: SXid (PCI:0000:05:00.0): "


@pytest.mark.parametrize("line, severity", [
    (GPU + "74, pid='<unknown>', name=<unknown>, NVLink: fatal error detected on link 2", "error"),
    ("NVRM: Xid (0000:04:00): 74, NVLink: fatal error", "error"),
    (GPU + "145, RLW_CTRL Nonfatal XC0 i0 Link 00 (0x0)", "warning"),
    (GPU + "149, pid=7, name=python, NETIR_LINK_EVT  Fatal   XC0 i0 Link 09 (0x0)", "error"),
    (GPU + "155, NVLINK: SW Defined Error", "error"), (GPU + "137, TLC RX interrupt", None),
    (GPU + "154, GPU recovery action changed", None), (GPU + "13, Graphics Exception", None),
    (GPU + "740, not a real code", None), (SWITCH + "12028, Non-fatal, Link 32 egress error", None),
    (SWITCH + "23005, Link 3 error", "error"), (SWITCH + "20034, Fatal, Link 30 LTSSM Fault Up", "error"),
    (SWITCH + "11001, Fatal, Link 46 ingress invalid command", "error"),
    (SWITCH + "20009, Non-fatal, Link 28 RX Short Error Rate", "warning")])
def test_a_kernel_line_about_the_fabric_is_reported_once(watched, watch, line, severity):
    watched.log(f"[ 1200.5] {line}")
    run = watch()
    kind, address = ("kernel.sxid", "0000:05:00.0") if "SXid" in line else ("kernel.xid", "0000:04:00.0")
    assert faults(run) == ([(kind, address, severity)] if severity else [])
    assert not severity or line in run.finding(kind)["evidence"][0]["text"]
    assert faults(watch()) == []


def test_a_storm_of_other_lines_hides_no_fault_and_its_own_details_do_not_repeat_it(watched, watch):
    watched.log(SWITCH + "20034, Fatal, Link 30", SWITCH + "20034, Severity 1 Engine instance 30",
                *[GPU + "13, Graphics Exception"] * 20000)
    assert faults(watch()) == [("kernel.sxid", "0000:05:00.0", "error")]


def test_an_old_line_is_an_error_only_if_its_fault_lasts_or_the_node_has_just_rebooted(fabricgate, watched):
    watched.log(GPU + "74, NVLink: fatal error")
    assert [fault[2] for fault in faults(fabricgate(*watched.words()))] == ["warning"]
    watched.log(GPU + "79, GPU has fallen off the bus.")
    assert [fabricgate(*watched.words()).code for _ in range(2)] == [1, 1]
    watched.node.write(watched.root, {"commands/dmesg": "the log has wrapped"})
    assert fabricgate(*watched.words()).ids("error") == ["kernel.xid"]
    watched.boot("second")
    watched.log(GPU + "74, NVLink: fatal error")
    assert [fabricgate(*watched.words()).code for _ in range(2)] == [1, 0]


def test_what_could_not_be_read_is_said(watched, watch):
    (watched.root / "commands/dmesg").unlink()
    (watched.port(1) / "counters/link_downed").unlink()
    message = watch().finding("link.not-checked")["message"]
    assert "on mlx5_1, flaps" in message and "Xid lines" in message
