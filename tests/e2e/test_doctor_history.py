"""`doctor` compares each port's lifetime errors with those of its peers."""
import pytest

from watched import Watched, faults


@pytest.mark.parametrize("counter, totals, flagged", [
    ("link_downed", [0, 250, 1, 0], [1]), ("link_downed", [240, 250, 230, 245], []), ("link_downed", [0, 20, 0, 0], []),
    ("link_downed", [0, 90, 90, 0], [1, 2]), ("link_downed", [250], [0]), ("link_downed", [3, 250], [1]),
    ("symbol_error", [200, 150, 9000, 180], [2]), ("port_xmit_discards", [0, 60000, 0, 0], [])])
def test_a_port_far_above_its_peers_gets_a_warning(fabricgate, tmp_path, counter, totals, flagged):
    node = Watched(tmp_path, gpus=1, nics=len(totals))
    for nic, total in enumerate(totals):
        node.count(nic, **{counter: total})
    run = fabricgate("doctor", "--root", node.root)
    assert (run.code, faults(run)) == (0, [("link.history", f"mlx5_{nic}", "warning") for nic in flagged])


def test_the_peers_include_the_other_nodes_ports(fabricgate, tmp_path):
    nodes = [Watched(tmp_path, nics=2, host=f"gpu0{number}") for number in (1, 2, 3)]
    for nic in 0, 1:
        nodes[1].count(nic, link_downed=250)
    stages = [word for node in nodes for word in ("--stage", f"{node.root.name}={node.root}")]
    findings = [one for one in fabricgate("doctor", *stages, "--engine", "host").json["findings"]
                if one["id"] == "link.history"]
    assert [(one["node"], one["message"]) for one in findings] == [
        ("gpu02", f"mlx5_{nic} has link_downed at 250, against 0 on its peers") for nic in (0, 1)]


def test_a_capture_and_a_saved_result_show_the_same(fabricgate, watched, tmp_path):
    watched.count(1, link_downed=255)
    run = fabricgate("doctor", "--root", watched.root, "--capture", tmp_path / "node.json", "--out", tmp_path / "out")
    assert faults(run) == [("link.saturated", "mlx5_1", "warning"), ("link.history", "mlx5_1", "warning")]
    assert faults(fabricgate("doctor", "--root", tmp_path / "node.json")) == faults(run)
    assert fabricgate("report", tmp_path / "out").json == run.json
