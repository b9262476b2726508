"""`nodes.mtu`: a NIC whose MTU differs from that of the same rail on most other nodes."""
import pytest

from nodes import Node, infiniband_node, plain_node, roce_node


@pytest.fixture
def compare(fabricgate, tmp_path):
    """Makes a node for each dict of MTUs, which are by RDMA device or interface. Any other MTU is 9000."""
    def run(make, *mtus, command=("doctor",)):
        flags = []
        for number, odd in enumerate(mtus, 1):
            root = make(tmp_path / f"n{number}")
            for interface in root.glob("sys/class/net/*"):
                names = [interface.name, *(device.name for device in interface.glob("device/infiniband/*"))]
                Node.write(interface, {"mtu": next((odd[name] for name in names if name in odd), 9000)})
            flags += ["--stage", f"n{number}={root}"]
        return [(one["severity"], one["node"], one["device"])
                for one in fabricgate(*command, *flags).json["findings"] if one["id"] == "nodes.mtu"]
    return run


@pytest.mark.parametrize("make, nic, usual, mtu, severity", [
    (plain_node, "eth0", 9000, 1500, "error"), (plain_node, "eth0", 1500, 9000, "error"),
    (plain_node, "eth0", 9000, 9216, "warning"), (roce_node, "mlx5_1", 9000, 1500, "error"),
    (roce_node, "mlx5_1", 1500, 9000, "warning"), (roce_node, "mlx5_1", 9216, 9000, "warning")])
def test_an_odd_mtu_is_an_error_of_that_nic_unless_it_is_harmless(compare, make, nic, usual, mtu, severity):
    assert compare(make, {nic: usual}, {nic: mtu}, {nic: usual}) == [(severity, "n2", nic)]


@pytest.mark.parametrize("make, odd, flags", [
    (plain_node, {"lo": 1500}, ["--nics", "lo"]), (roce_node, {"eth0": 1500}, []),
    (infiniband_node, {"mlx5_0": 2044, "eth0": 1500, "bond0": 1500}, [])])
def test_an_mtu_that_the_job_does_not_use_may_differ(compare, make, odd, flags):
    assert compare(make, {}, odd, {}, command=["doctor", *flags]) == []


def test_rails_may_differ_from_each_other(compare):
    assert compare(lambda path: roce_node(path, nics=3), *[{"mlx5_2": 4200}] * 3) == []


def test_without_a_majority_no_node_is_named(compare):
    assert compare(plain_node, {}, {"eth0": 1500}) == [("warning", None, None)]


def test_a_node_that_meets_the_profile_is_not_outvoted(compare, tmp_path):
    (tmp_path / "profile.yaml").write_text("version: 1\nfabric: roce\nhost-mtu: 9000\n")
    wrong = {"mlx5_0": 1500, "mlx5_1": 1500}
    assert compare(roce_node, wrong, {}, wrong, command=["doctor", "--profile", tmp_path / "profile.yaml"]) == []


def test_a_run_over_sockets_only_warns(compare):
    assert compare(plain_node, {}, {"eth0": 1500}, {}, command=["run", "--engine", "host", "--dry-run"]) == [
        ("warning", "n2", "eth0")]
