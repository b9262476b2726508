"""`analyze` on the output of HCCL's all_reduce_test."""
import pytest

from ascend import CHECK, PAIRS, PCIE, ROCE, command, env_flags, output, variables, write_recipe
from logs import Job

WHOLE = [command(), *output()]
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
    (output()[:3], 3, "run.incomplete"), (output()[:1], 3, "run.incomplete"), (output()[1:], 3, "run.incomplete"),
    (output()[:-1] + [output()[-1][:-3]], 3, "run.incomplete"),
    (output()[:3] + [output()[3][:25]] + output()[4:], 3, "run.incomplete"),
    (output((8, 32), 63), 3, "run.incomplete"), (output((8, 16, 24, 32, 40), 48), 3, "run.incomplete"),
    (output((8, 16, 64), 128), 3, "run.incomplete"), (output((8, 16, 24, 32, 40), 47), 0, None),
    (output(last=127), 0, None), (output((64,)), 0, None), (output((1, 4, 16), 63), 0, None),
    (output()[:1] + [ERROR], 1, "hccl.error"), ([ERROR], 1, "hccl.error"),
    (output() + ["[ERROR] HCCL(7,all_reduce_test):2026-03-01 wait socket establish timeout"], 1, "hccl.error"),
    (output()[:-1] + ["mpirun noticed that process rank 3 with PID 0 on node npu01 exited on signal 9 (Killed)."],
     1, "hccl.error"), (output()[:-1] + ["srun: error: npu01: task 0: Killed"], 3, "run.incomplete")])
def test_only_a_whole_and_right_table_passes(analyze, lines, code, finding):
    done = analyze([command(), *lines], "--min-busbw", 30)
    assert (done.code, done.ids(), done.check["name"]) == (code, [finding] if finding else [], CHECK)


def test_output_past_the_limit_is_not_judged_by_its_start(analyze):
    done = analyze([*WHOLE, *["." * 1023] * 17000, *output(result="failed")])
    assert (done.code, done.ids()) == (4, ["input.limit"])


def test_an_error_is_quoted_where_it_stands(analyze):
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


def test_a_log_of_another_link_fails_its_recipe(analyze, tmp_path):
    recipe = write_recipe(tmp_path, link="roce", product="atlas-300t-pro")
    assert analyze([f"export {ROCE}=1", *WHOLE], "--recipe", recipe).code == 0
    assert analyze([f"export {PCIE}=1", *WHOLE], "--recipe", recipe).ids("error") == ["hccl.other-link"]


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


def test_a_baseline_from_logs(fabricgate, analyze, tmp_path):
    (tmp_path / "run.log").write_text("\n".join(WHOLE))
    assert fabricgate("baseline", "capture", tmp_path / "run.log", "--out", tmp_path / "base.json").code == 0
    codes = [analyze(lines, "--baseline", tmp_path / "base.json").code
             for lines in (WHOLE, [command(), *output(algbw=12)], [command(4), *output()])]
    assert codes == [0, 1, 4]
