"""What `watch` makes of mlxlink's figures, and how it runs that tool."""
import pytest

from watched import faults, mlxlink

RX = "Rx Power Current [dBm]"


@pytest.mark.parametrize("fields, found", [
    ({}, None), ({"Raw_Physical_BER": "2E-6"}, ("cable.ber", "warning")),
    ({"Raw_Physical_BER": "1E-3"}, ("cable.ber", "error")),
    ({"Effective_Physical_BER": "5E-12"}, ("cable.ber", "error")),
    ({"Effective_Physical_BER": "5E-12", "Symbol_BER": "15E-255"}, None),
    ({"Symbol_BER": "3E-11"}, ("cable.ber", "error")),
    ({"Raw_Physical_BER": "1E-3", "Time_Since_Last_Clear_[Min]": "0.4"}, None),
    ({"Raw_Physical_BER": "N/A", "Effective_Physical_Errors": "N/A"}, None),
    ({"Effective_Physical_Errors": "100001"}, ("cable.fec", "warning")),
    ({"bins": {6: 10 ** 6}}, None), ({"bins": {11: 10001}}, ("cable.fec", "warning")),
    ({"module": {RX: "1,1,-12.5,1 [-8.4..6]"}}, ("cable.optics", "error")),
    ({"module": {"Tx Power Current [dBm]": "7,1,1,1 [-6..6]"}}, ("cable.optics", "error")),
    ({"module": {RX: "1,1,-30,-30 [-8.4..6]"}, "width": "2x"}, None), ({"module": {RX: "1,1,-40,-40 [-8.4..6]"}}, None),
    ({"module": {RX: "-8,6,0,0 [-8..6]"}}, None), ({"module": {RX: "1,1,1,1 [0..0]"}}, None),
    ({"module": {RX: "N/A", "Temperature [C]": "N/A"}}, None),
    ({"module": {"Temperature [C]": "85 [-10..80]"}}, ("cable.optics", "warning")),
    ({"trouble": {"Status Opcode": "15", "Recommendation": "Bad signal integrity"}}, ("cable.advice", "warning")),
    ({"Raw_Physical_BER": "1E-3", "status": {"code": 1, "message": "FEC Histogram is not supported"}},
     ("cable.ber", "error"))])
def test_a_figure_is_judged_and_the_cable_named(fabricgate, watched, fields, found):
    watched.cable(1, serial="MT2301X", **fields)
    run = fabricgate(*watched.words())
    assert faults(run) == ([(found[0], "mlx5_1", found[1])] if found else [])
    assert not found or "(cable MT2301X)" in run.finding(found[0])["message"]
    assert run.json["link_health"]["links"][1]["cable"]["serial"] == "MT2301X"


def test_a_dead_link_names_its_cable_and_the_missing_light(watched, watch):
    watched.cut(0)
    watched.cable(0, module={RX: "-40,-40,-40,-40 [-8.4..6]"}, width="N/A", Raw_Physical_BER="5E-1")
    run = watch()
    assert faults(run) == [("port.down", "mlx5_0", "error"), ("cable.optics", "mlx5_0", "warning")]
    assert "(cable SN-1)" in run.finding("port.down")["message"]


def test_a_new_cable_is_not_blamed_for_the_old_one_or_the_repair(watched, watch):
    watched.cable(0)
    watched.count(0, link_downed=30)
    assert "(cable SN-1)" in watch("--hold", "1h").finding("link.flap")["message"]
    watched.cable(0, serial="SN-2")
    watched.count(0, link_downed=40)
    run = watch("--hold", "1h")
    assert (run.code, run.ids()) == (0, ["cable.replaced"])


@pytest.mark.parametrize("output", ["\x1b[31m \n\x1b[0m", "{", '{"result": [], "status": {"code": 1}}', mlxlink()[:900],
                                    "[" * 100000, '{"result": {"output": {"Module Info": 3}}}'], ids=range(6))
def test_output_that_cannot_be_used_costs_only_that_cable(watched, watch, output):
    watched.cable(0, output)
    watched.cable(1, "\x1b[33m-W- a warning\n" + mlxlink() + "\x1b[0m")
    run = watch()
    assert (run.code, run.ids()) == (0, ["link.not-checked"]) and "on mlx5_0, the cable" in run.stdout
    assert [bool(link["cable"]) for link in run.json["link_health"]["links"]] == [False, True, False, False]


@pytest.mark.parametrize("tool", ["mlxlink", "mstlink"])
def test_the_tool_is_only_asked_to_show_and_one_that_hangs_costs_one_cable(watched, tmp_path, tool):
    (tmp_path / "output").write_text(mlxlink(Raw_Physical_BER="1E-3"))
    script = f'echo "$*" >>{tmp_path}/calls; [ $2 != {watched.cards[2].name} ] || sleep 600; cat {tmp_path}/output'
    run = watched.live("watch", "--state", watched.state, "--timeout", "4s", tools={tool: script})
    assert faults(run) == [("cable.ber", f"mlx5_{nic}", "error") for nic in (0, 1, 3)]
    assert f"on mlx5_2, the cable ({tool} did not end within 2 s)" in run.finding("link.not-checked")["message"]
    assert sorted((tmp_path / "calls").read_text().splitlines()) == [
        f"-d {card.name} -m -c --rx_fec_histogram --show_histogram --json" for card in watched.cards]


def test_watch_runs_no_other_tool(watched, tmp_path):
    tools = {name: f"touch {tmp_path}/called" for name in ("smpquery", "lldpctl", "nvidia-smi", "mlxreg", "mlnx_qos")}
    assert watched.live("watch", "--state", watched.state, tools=tools).code == 0
    assert not (tmp_path / "called").exists()
