"""`audit` refuses input past each of its limits, and handles input within them, in 1 GiB of address space."""
import gzip
import json
import subprocess

import pytest

from harness import PROGRAM, Outcome, clean_env

MIB = 1 << 20
PLAN = "device_a,port_a,device_b,port_b\n"
SWITCH = '{"PORT": {"Ethernet0": {"admin_status": "up"}}, "PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": 3}}'
# ASan reserves terabytes of address space.
CAP = "" if b"__asan_init" in PROGRAM.read_bytes() else "ulimit -v 1048576; "


@pytest.fixture
def audit(tmp_path):
    def run(files):
        for name, content in (files if isinstance(files, dict) else {"leaf1.txt": files}).items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = subprocess.run(["bash", "-c", CAP + 'exec "$@"', "-", PROGRAM, "audit", tmp_path, "--format", "json"],
                              env=clean_env(), capture_output=True, text=True, timeout=600)
        for path in tmp_path.iterdir():
            path.unlink()
        assert done.returncode in (0, 1, 3, 4), done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr, json.loads(done.stdout))
    return run


def repeated(form, count):
    return "".join(form.format(number) for number in range(count))


def table(name, entry, count):
    return f'{{"{name}": {{{repeated(entry + ",", count)[:-1]}}}}}'


def packed_blanks(mib):
    """Text that unpacks to this many MiB."""
    return gzip.compress((" " * 1023 + "\n").encode() * 1024) * mib


def doctor(count, settings=0):
    nic = json.dumps({"device": "mlx5_0", "settings": dict.fromkeys(map(str, range(settings)), 1)})
    return f'{{"schema": "fabricgate.result/1", "nics": [{",".join([nic] * count)}]}}'


ALL_PORTS = "interface ethernet 1-2048\n"
PAST_A_LIMIT = {
    "files": ("more files than the limit of 20000", lambda: dict.fromkeys(map(str, range(20_001)), "")),
    "one file": ("128 MiB", lambda: " " * (128 * MIB + 1)),
    "all files": ("512 MiB", lambda: dict.fromkeys("abcdefghi", packed_blanks(60))),
    "lines": ("more lines than the limit of 2000000", lambda: "!\n" * 2_000_001),
    "a line": ("a line longer than the limit of 65536", lambda: "a," * 32_769),
    "a host name": ("a name longer than the limit of 128", lambda: f"hostname {'a' * 129}\n"),
    "a name in a plan": ("a name longer", lambda: f"{PLAN}a,1,b,{'1' * 129}\n"),
    "a name in a table": ("a name longer", lambda: table("PORT", '"%s": {{}}' % ("a" * 129), 1)),
    "all names": ("names that together", lambda: ALL_PORTS + f" queue 0-63 wred-policy {'p' * 128}\n" +
                  "interface ethernet 2049-4096\n" + f" queue 0-63 wred-policy {'p' * 128}\n"),
    "a JSON string": ("limit of 1048576", lambda: SWITCH + ', "X": "' + "a" * MIB + '"}'),
    "JSON nesting": ("limit of 1048576", lambda: SWITCH + ', "X": ' + "[" * 4 * MIB),
    "a gap in JSON": ("limit of 1048576", lambda: SWITCH + "\n" * 4 * MIB + "x"),
    "table entries": ("more table entries than the limit of 500000", lambda: table("QUEUE", '"{}": {{}}', 500_001)),
    "fields": ("a table entry larger", lambda: '{"PORT": ' + table("Ethernet0", '"{}": 1', 20_000) + "}"),
    "a list": ("a table entry larger", lambda: '{"VLAN": {"Vlan1": {"members": [' + "1," * 40_000 + "1]}}}"),
    "switches": ("20000 switch configurations", lambda: repeated("hostname s{}\nar enable\n", 20_001)),
    "ports in ranges": ("200000 ports", lambda: repeated("interface ethernet {}/1-2000\n", 101)),
    "ports in files": ("200000 ports", lambda: dict.fromkeys((f"s{n}" for n in range(98)), ALL_PORTS + " mtu 9216\n")),
    "ports in tables": ("200000 ports", lambda: table("PORT", '"Ethernet{}": {{}}', 200_001)),
    "cables": ("300000 cables", lambda: PLAN + repeated("a,{0},b,{0}\n", 300_001)),
    "LLDP neighbours": ("300000 cables", lambda: "lldp.swp1.via=LLDP\n" * 300_001),
    "NICs": ("100000 NICs", lambda: doctor(100_001)),
    "NIC settings": ("2000000 queue", lambda: doctor(1001, 2000)),
    "neighbours": ("200000 BGP neighbours", lambda: "router bgp 1\n" + repeated(" neighbor g{} shutdown\n", 200_001)),
    "addresses": ("200000 addresses", lambda: ALL_PORTS + repeated(" ip address 10.0.0.{}/31\n", 98)),
    "addresses of a port": ("limit of 256", lambda: "interface vlan 1\n" + repeated(" ip address 10.0.{}.1/24\n", 256) +
                            " ip address 10.1.0.1/24\n"),
    "profiles": ("50000 QoS maps and profiles", lambda: repeated("qos queue-profile p{}\n", 50_001)),
    "queues": ("2000000 queue", lambda: ALL_PORTS + " queue 0-63 wred-policy p\n" * 16),
    "VLANs": ("2000000 queue", lambda: repeated("interface vlan {}\n ip address 10.0.0.1/8\n", 1000) + ALL_PORTS +
              " switchport trunk allowed vlan all\n"),
    "commands": ("10000000 commands", lambda: ALL_PORTS + " mtu 9216\n" * 5000),
}


@pytest.mark.parametrize("said, make", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(audit, said, make):
    run = audit(make())
    assert run.code == 4 and said in run.finding("input.limit")["message"]


@pytest.mark.parametrize("make", [
    lambda: "[" + "1," * 20 * MIB + "1]", lambda: "[" + '{"a":{}},' * 4 * MIB + "1]",
    lambda: table("X", '"{}": 1', 2 * MIB), lambda: '{"a":' * 1_000_000 + "1" + "}" * 1_000_000],
    ids=["numbers", "objects", "keys", "nesting"])
def test_a_large_unknown_table_is_passed_over(audit, make):
    run = audit(f'{SWITCH}, "X": {make()}}}')
    assert run.code == 0 and "PFC" in run.json["audit"]["checked"]


@pytest.mark.parametrize("content, code", [
    (f'{SWITCH}, "X": "{"é" * 20}'.encode() + b'\xff"}', 4),
    ("é".encode() * 20 + b"\n" + PLAN.encode() + b"a\xff,1,b,1\na\xff,1,b,2\n", 1)], ids=["json", "plan"])
def test_invalid_utf8_is_refused_or_replaced(audit, content, code):
    run = audit(content)
    assert run.code == code and "plugin.failed" not in run.ids()


def test_a_fault_of_its_own_on_every_port_makes_a_report_of_bounded_size(audit):
    ports = "".join(f"interface ethernet {port}\n queue 3 wred-policy p{port}\n" for port in range(6000))
    run = audit(ports + " priority-flow-control priority 3\n")
    assert run.code == 1 and len(run.json["findings"]) < 5100
    assert any("than the report can describe" in each["message"] for each in run.json["findings"])


def test_the_most_ports_all_faulty(audit):
    run = audit(repeated("hostname s{}\ninterface ethernet 1-2000\n queue 3 wred-policy gone\n", 100))
    finding = run.finding("qos.dangling")
    assert len(finding["places"]) == 100_000 and "100000 more places" in finding["message"]
