"""`analyze` on the output of HCCL's all_reduce_test."""
import pytest

from ascend import CHECK, PAIRS, PCIE, ROCE, command, env_flags, output, variables, write_recipe
from logs import Job
from mock_plugin import SCRIPTED, script

WHOLE = [command(), *output()]
NO_STEP = command().replace(" -f 2", "")
BOX16 = "atlas-200t-a2-box16"
ERROR = "hccl interface return err ./common/src/hccl_test_common.cc:538, retcode: 7"


@pytest.mark.parametrize("change", [
    str, lambda line: line.replace("aveg_", "avg_").replace("):", ") :"), lambda line: " ".join(line.split()),
    lambda line: "[1,0]<stdout>:" + line, lambda line: " 0: " + line, lambda line: "[0] " + line,
    lambda line: "npu-1  | " + line, lambda line: "2026-03-01T10:00:00.1Z " + line, lambda line: line + " \r",
    lambda line: f"\x1b[32m{line}\x1b[0m"])
def test_bandwidth_comes_from_size_and_time(analyze, change):
    done = analyze(map(change, WHOLE), "--fabric", "hccl", "--min-busbw", 34.9)
    assert (done.code, done.ids(), done.check["name"], done.check["ranks"]) == (0, [], CHECK, 8)
    assert done.check["busbw_gbs"] == pytest.approx(20 * 2 * 7 / 8, rel=1e-4)
    assert (done.check["transport"]["proof"], done.check["transport"]["configured"]) == (None, None)


def test_utf16_reads_alike(analyze):
    assert analyze("\r\n".join(WHOLE).encode("utf-16"), "--min-busbw", 34).code == 0


@pytest.mark.parametrize("lines, code, finding", [
    (output(result="failed"), 1, "data.wrong"), (output(result="NULL"), 3, "data.unchecked"),
    (output(algbw=10), 1, "speed.below-floor"), (output()[:-1], 3, "run.incomplete"),
    (output()[:3], 3, "run.incomplete"), (output()[:1], 3, "run.incomplete"), (output()[1:], 3, "size.missing"),
    (output()[:-1] + [output()[-1][:-3]], 3, "run.incomplete"),
    (output()[:3] + [output()[3][:25]] + output()[4:], 3, "size.missing"),
    (output()[:2] + output()[3:], 3, "size.missing"), (output((8, 16, 64)), 3, "size.missing"),
    (output((8, 32, 64)), 3, "size.missing"), (output((8, 16, 32, 40), 40), 3, "size.missing"),
    (output((8, 32), 63), 3, "run.incomplete"), (output((8, 16, 24, 32, 40), 48), 3, "run.incomplete"),
    (output((8, 16, 64), 128), 3, "run.incomplete"), (output((8, 16, 24, 32, 40), 47), 0, None),
    (output(last=127), 0, None), (output((64,)), 0, None), (output((1, 4, 16), 63), 0, None),
    (output()[:1] + [ERROR], 1, "hccl.error"), ([ERROR], 1, "hccl.error"),
    (output() + ["[ERROR] HCCL(7,all_reduce_test):2026-03-01 wait socket establish timeout"], 1, "hccl.error"),
    (output()[:-1] + ["mpirun noticed that process rank 3 with PID 0 on node npu01 exited on signal 9 (Killed)."],
     1, "hccl.error"),
    *((output() + [line], 1, "hccl.error") for line in (
        "srun: error: npu01: task 0: Killed", "Segmentation fault (core dumped)", "Aborted (core dumped)",
        "mpirun detected that one or more processes exited with non-zero status, thus causing"))])
def test_only_a_complete_and_correct_table_passes(analyze, lines, code, finding):
    done = analyze([NO_STEP, *lines], "--min-busbw", 30)
    assert (done.code, done.ids(), done.check["name"]) == (code, [finding] if finding else [], CHECK)


@pytest.mark.parametrize("step, lines, code", [
    ("-f 2", output((8, 64)), 3), ("-f 8", output((8, 64)), 0), ("--stepfactor=2", output((1, 4, 16), 16), 3),
    ("-i 8M", output((8, 24), 24), 3), ("-i 8388608", output((8, 16, 24), 30), 0), ("-f 2", output((8,), 12), 0)])
def test_an_echoed_step_shows_a_gap(analyze, step, lines, code):
    done = analyze([f"{NO_STEP} {step}", *lines], "--min-busbw", 30)
    assert (done.code, done.ids()) == (code, ["size.missing"] if code else [])


@pytest.mark.parametrize("result, finding, words", [("NULL", "data.unchecked", "overflow"),
                                                    ("fai", "size.missing", "mixed into")])
def test_the_row_at_fault_is_quoted(analyze, result, finding, words):
    found = analyze([*WHOLE[:4], WHOLE[4].replace("success", result), *WHOLE[5:]]).finding(finding)
    assert [quote["line"] for quote in found["evidence"]] == [5] and words in found["remedy"]


def test_one_rank_is_told_to_take_more_devices(analyze):
    assert analyze([command(1), *output()]).finding("run.one-rank")["remedy"] == "Run it on two devices or more."


def test_echoed_ranks_come_before_the_flag_with_a_warning(analyze):
    done = analyze(WHOLE, "--min-busbw", 30, "--ranks-per-node", 4)
    assert (done.code, done.check["ranks"], done.ids("warning")) == (0, 8, ["input.option"])
    assert analyze(WHOLE, "--min-busbw", 30, "--ranks-per-node", 8).ids() == []


@pytest.mark.parametrize("commands", [[command(8, "all_gather_test"), command()],
                                      [command(), command(8, "all_gather_test")],
                                      [command().replace("-n 8", "-f hostfile -n 16")]])
def test_a_table_that_may_be_from_another_check_can_fail_but_not_pass(analyze, commands):
    done = analyze([*commands, *output()], "--min-busbw", 99)
    assert (done.code, done.ids()) == (3, ["check.not-in-input"])
    done = analyze([*commands, *output(result="failed"), *WHOLE])
    assert (done.code, done.ids("error")) == (1, ["data.wrong"])


def test_a_table_that_is_left_out_is_named(fabricgate, analyze, tmp_path):
    gather = [command(8, "all_gather_test"), *output(result="failed")]
    note = analyze([*WHOLE, *gather]).finding("input.unrelated")
    assert note["severity"] == "warning" and "line 9" in note["message"] and "shows a failure" in note["message"]
    alone = analyze(gather)
    assert alone.code == 4 and "another hccl_test program" in alone.finding("input.unrelated")["message"]
    (tmp_path / "gather.log").write_text("\n".join(gather))
    (tmp_path / "reduce.log").write_text("\n".join(WHOLE))
    both = fabricgate("analyze", tmp_path)
    assert both.code == 0 and "gather.log" in both.finding("input.unrelated")["message"]


def test_output_past_the_limit_is_not_judged_by_its_start(analyze):
    done = analyze([*WHOLE, *["." * 1023] * 17000, *output(result="failed")])
    assert (done.code, done.ids()) == (4, ["input.limit"])


def test_an_error_is_quoted_with_its_line_number(analyze):
    (quote,) = analyze([*WHOLE, ERROR]).finding("hccl.error")["evidence"]
    assert quote == {"file": "(standard input)", "line": 8, "text": ERROR}


@pytest.mark.parametrize("flags, code, ids", [
    ([], 0, ["speed.not-judged", "run.unknown-ranks"]), (["--min-busbw", 19], 0, ["run.unknown-ranks"]),
    (["--min-busbw", 30], 3, ["run.unknown-ranks"]), (["--min-busbw", 41], 1, ["speed.below-floor"]),
    (["--min-busbw", 30, "--ranks-per-node", 8], 0, []),
    (["--min-busbw", 30, "--ranks-per-node", 2], 1, ["speed.below-floor"]),
    (["--ranks-per-node", 1], 3, ["run.one-rank"])])
def test_the_ranks_decide_busbw(analyze, flags, code, ids):
    done = analyze(output(), *flags)
    assert (done.code, done.ids()) == (code, ids)
    assert (done.check["busbw_gbs"] is None) == ("--ranks-per-node" not in flags)
    assert "nan" not in analyze(output(), *flags, text=True).stdout


def test_each_run_of_a_file_has_its_own_ranks_and_link(analyze):
    done = analyze([f"export {ROCE}=1", *WHOLE, command(4, "all_gather_test"), *output(), f"unset {ROCE}",
                    f"{PCIE}=1 {command(2)}", *output(result="failed"), *output()[:-1]])
    assert [(check["verdict"], check["ranks"], check["transport"]["configured"]) for check in done.json["checks"]] == [
        ("pass", 8, "RoCE"), ("fail", 2, "PCIe"), ("inconclusive", None, None)]


@pytest.mark.parametrize("pcie, roce, link", [pair for pair in PAIRS if pair[:2] != (None, None)])
def test_every_pair_of_the_variables(analyze, pcie, roce, link):
    done = analyze(WHOLE, *env_flags(variables(pcie, roce)))
    if link is None:
        assert (done.code, done.ids("error")) == (4, ["hccl.illegal-link"])
    else:
        assert (done.code, done.ids("warning")) == (0, ["hccl.product-unknown"])
        assert done.check["transport"]["configured"] == link


@pytest.mark.parametrize("pcie, roce", [pair[:2] for pair in PAIRS if pair[2] is None])
@pytest.mark.parametrize("parameters", [{}, {"link": "roce"}])
def test_an_exported_illegal_pair_fails(analyze, tmp_path, pcie, roce, parameters):
    exports = [f"export {name}={value}" for name, value in variables(pcie, roce).items()]
    done = analyze([*exports, *WHOLE], "--recipe", write_recipe(tmp_path, **parameters))
    assert (done.code, done.ids("error")) == (1, ["hccl.illegal-link"])


def test_a_flag_completes_the_pair_that_a_log_shows(analyze):
    assert analyze([f"export {ROCE}=1", *WHOLE], f"--env={PCIE}=0").check["transport"]["configured"] == "RoCE"


@pytest.mark.parametrize("echo, ranks, parameters, ids", [
    ("", 3, {"product": BOX16, "devices": "0,1,8"}, ["hccl.unpaired"]), ("", 9, {"product": BOX16}, ["hccl.unpaired"]),
    ("ASCEND_RT_VISIBLE_DEVICES=0,1,8", 3, {"product": BOX16, "devices": "0-2"}, ["hccl.unpaired"]),
    ("HCCL_TEST_USE_DEVS=0,9", 2, {"product": BOX16, "link": "pcie"}, ["hccl.unpaired"]),
    ("ASCEND_RT_VISIBLE_DEVICES=0,1,8,9", 4, {"product": BOX16}, []),
    (f"ASCEND_RT_VISIBLE_DEVICES=0,1,8 {ROCE}=1", 3, {"product": BOX16}, []),
    ("ASCEND_RT_VISIBLE_DEVICES=0,1,8", 3, {}, ["hccl.product-unknown"]),
    ("", 8, {"product": BOX16, "devices": "0,8"}, ["hccl.devices"])])
def test_a_box16_pairs_its_devices_in_a_log_too(analyze, tmp_path, echo, ranks, parameters, ids):
    done = analyze([f"{echo} {command(ranks)}", *output()], "--min-busbw", 1,
                   "--recipe", write_recipe(tmp_path, **parameters))
    assert (done.code, done.ids()) == (int(ids == ["hccl.unpaired"]), ids)


def test_a_log_of_another_link_fails_its_recipe(analyze, tmp_path):
    recipe = write_recipe(tmp_path, link="roce", product="atlas-300t-pro")
    assert analyze([f"export {ROCE}=1", *WHOLE], "--recipe", recipe).code == 0
    assert analyze([f"export {PCIE}=1", *WHOLE], "--recipe", recipe).ids("error") == ["hccl.other-link"]
    assert analyze(WHOLE, f"--env={PCIE}=1", "--recipe", recipe).ids("error") == ["hccl.other-link"]
    assert analyze(WHOLE, f"--env={PCIE}=0", "--recipe", recipe).code == 4


@pytest.mark.parametrize("lines", [
    [command()], output()[2:], ["[ERROR] HCCL(7,python3):2026-03-01 timeout"], ["size | time | rate | result"],
    [command(8, "all_gather_test"), *output()]])
def test_other_text_is_not_claimed(analyze, lines):
    assert analyze(lines, "--fabric", "hccl").code == 4


@pytest.mark.parametrize("flags, code", [
    (["--fabric", "roce"], 1), (["--fabric", "nvls"], 1), (["--fabric", "socket"], 1),
    (["--fabric", "roce", "--check", CHECK], 4),
    *((["--check", "nccl-all-reduce-bw" + suffix], 3) for suffix in ("", "-net", "-nvls"))])
def test_it_passes_for_no_other_fabric_or_check(analyze, flags, code):
    assert analyze(WHOLE, "--min-busbw", 1, *flags).code == code


@pytest.mark.parametrize("lines", [Job().lines(), Job(hosts=1).lines(), Job().heading() + Job().table()])
@pytest.mark.parametrize("flags", [["--fabric", "hccl"], ["--check", CHECK],
                                   ["--fabric", "hccl", "--check", "nccl-all-reduce-bw-net"]])
def test_an_nccl_log_never_passes_for_it(analyze, lines, flags):
    assert analyze(lines).code == 0
    assert analyze(lines, *flags).code in (1, 3, 4)


ROW = {"bytes": 1 << 30, "time_us": 1e6, "correct": True, "line": 1}


@pytest.mark.parametrize("table, code, finding, words", [
    *(({"rows": [ROW], "ranks": ranks}, 1, "speed.below-floor", "how many ranks") for ranks in (0, -3)),
    *(({"rows": [ROW | {"time_us": time}]}, 4, "plugin.failed", "`time_us`") for time in (None, -1, 1e-320)),
    ({"rows": [ROW | {"bytes": None}]}, 4, "plugin.failed", "`bytes`"), ({}, 3, "size.missing", "has no row"),
    ({"rows": [ROW | {"time_us": 1e-298}], "ranks": 2 ** 31 - 1}, 3, "size.missing", "no bandwidth")])
def test_no_plugin_passes_on_a_table_without_figures(analyze, table, code, finding, words):
    env = script({"class": "npu", "benchmark": {"check": "mock-bw"}}, command={},
                 read_output={"tables": [table | {"completed": True}]})
    done = analyze(["text"], "--plugin-dir", SCRIPTED, "--min-busbw", 30, env=env)
    assert done.code == code and words in done.finding(finding)["message"]


def test_a_baseline_from_logs(fabricgate, analyze, tmp_path):
    (tmp_path / "run.log").write_text("\n".join(WHOLE))
    assert fabricgate("baseline", "capture", tmp_path / "run.log", "--out", tmp_path / "base.json").code == 0
    codes = [analyze(lines, "--baseline", tmp_path / "base.json").code
             for lines in (WHOLE, [command(), *output(algbw=12)], [command(4), *output()])]
    assert codes == [0, 1, 4]
