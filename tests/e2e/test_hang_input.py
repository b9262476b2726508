"""A pickle is only data, and a dump that cannot be read costs one rank."""
import gzip
import os
import pickle

import pytest

from hangs import recorders, save, stalled


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture
def refusal(fabricgate, tmp_path):
    def run(content, name="trace_rank_0"):
        (tmp_path / name).write_bytes(content)
        done = fabricgate("analyze", tmp_path / name)
        assert (done.code, done.ids()) == (4, ["input.dump"])
        return done.finding("input.dump")["message"]
    return run


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_that_would_run_code_is_refused(refusal, tmp_path, protocol):
    dump = recorders()[0].dump() | {"extra": Trap(tmp_path / "ran")}
    assert "more than plain data" in refusal(pickle.dumps(dump, protocol)) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content, reason", [
    (b"]" * 40 + b"a" * 39 + b".", "the limit is 32 levels"),
    (b"]q\x00h\x00a.", "holds itself"),
    (b"N" * (9 << 20), "pickle opcodes"),
    (b"X" + (65 << 20).to_bytes(4, "little") + b"x" * (65 << 20) + b".", "64 MiB"),
    (b"X\xff\xff\xff\x7fab", "cut short"),
    (b"Nr\xff\xff\xff\x7f.", "malformed"),
    (b"h\x05.", "malformed"),
    (b"Ne.", "malformed"),
    (b"}.", "not a flight-recorder dump"),
], ids=["deep", "cycle", "many", "large", "long-text", "far-memo", "no-memo", "no-mark", "unrelated"])
def test_a_pickle_past_a_limit_or_malformed_is_refused(refusal, content, reason):
    assert reason in refusal(b"\x80\x02" + content)


def test_a_container_that_is_shared_many_times_over_is_not_copied(fabricgate, tmp_path):
    ranks, huge = stalled(), [1]
    for _ in range(25):
        huge = [huge] * 100
    ranks[0].entries[-1] |= {"frames": huge, "output_sizes": huge}
    assert fabricgate("analyze", save(tmp_path, ranks)).json["hang"]["ranks"] == [2]


def test_a_dump_needs_its_rank_in_its_name(refusal):
    assert "does not give its rank" in refusal(pickle.dumps(recorders()[0].dump()), "trace.pkl")


@pytest.mark.parametrize("form", ["pickle", "json", "gzip"])
@pytest.mark.parametrize("cut, kind", [(1, "behind"), (2, "missing")])
def test_a_truncated_dump_costs_one_rank(fabricgate, tmp_path, form, cut, kind):
    paths = sorted(save(tmp_path, stalled(), form).iterdir())
    for path in paths * (form == "gzip"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    whole = paths[cut].read_bytes()
    paths[cut].write_bytes(whole[:len(whole) // 2])
    run = fabricgate("analyze", tmp_path)
    assert (run.code, run.json["hang"]["kind"], run.json["hang"]["ranks"]) == (1, kind, [2])
    assert ("cannot be read" in run.json["findings"][0]["message"]) == (kind == "missing")
    assert paths[cut].name in run.finding("input.dump")["message"]
