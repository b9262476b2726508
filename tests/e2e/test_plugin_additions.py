"""What a third party's plugin can declare beyond a fabric's detection: env scripts, pods, and words of a later ABI."""
import subprocess

import pytest

from harness import STANDIN, clean_env, needs_standin
from mock_plugin import SCRIPTED, script

SIDECAR = {"name": "helper", "image": "localhost/helper"}
VENDOR_SCRIPT = """
echo "setting up"
export NCCL_FROM_SCRIPT="$PREFIX $(echo computed)" NCCL_MINE=theirs
export LD_LIBRARY_PATH=/vendor/more:$LD_LIBRARY_PATH
unset NCCL_UNWANTED
"""


def with_script(tmp_path, text):
    path = tmp_path / "it's a script.sh"
    if text is not None:
        path.write_text(text)
    scripts = [{"path": "/nowhere.sh"}, {"path": str(path), "env": {"PREFIX": "a b"}, "library_folder": "/vendor/lib"}]
    return script({"env_scripts": scripts}) | {"LD_LIBRARY_PATH": STANDIN, "STANDIN_GPUS": 2, "NCCL_UNWANTED": 1}


@needs_standin
def test_a_live_node_sources_the_script(fabricgate, tmp_path):
    run = fabricgate("run", "--plugin-dir", SCRIPTED, "--fabric", "mock", "--check", "nccl-all-reduce-bw", "--dry-run",
                     "--env", "NCCL_MINE=mine", env=with_script(tmp_path, VENDOR_SCRIPT))
    env = run.check["nodes"][0]["env"]
    assert (env["NCCL_FROM_SCRIPT"], env["NCCL_MINE"], env.get("NCCL_UNWANTED")) == ("a b computed", "mine", None)


@needs_standin
@pytest.mark.parametrize("text, words", [(None, "which the job cannot see"), ("echo no NICs >&2; exit 3", "no NICs"),
                                         ("echo no NICs >&2; return 3", "it returned 3: no NICs")])
def test_a_script_that_is_missing_or_fails_is_named(fabricgate, tmp_path, text, words):
    run = fabricgate("doctor", "--plugin-dir", SCRIPTED, "--fabric", "mock", "--engine", "nccl",
                     env=with_script(tmp_path, text))
    assert run.code == 4 and words in run.finding("env.script")["message"]


@needs_standin
@pytest.mark.parametrize("fabric, sourced", [("mock", True), ("socket", False)])
def test_a_script_runs_only_if_its_fabric_can_be_chosen(fabricgate, tmp_path, fabric, sourced):
    run = fabricgate("doctor", "--plugin-dir", SCRIPTED, "--fabric", fabric, "--engine", "nccl",
                     env=with_script(tmp_path, f"touch {tmp_path}/ran; [[ a == b ]] && echo never"))
    assert (tmp_path / "ran").exists() == sourced and "env.script" not in run.ids()


@needs_standin
def test_a_script_that_no_node_has_is_a_fault_of_the_set_up(fabricgate, tmp_path):
    run = fabricgate("run", "--plugin-dir", SCRIPTED, "--fabric", "mock", "--check", "nccl-all-reduce-bw",
                     "--max-bytes", "2K", env=with_script(tmp_path, None) | {"STANDIN_DIR": tmp_path})
    assert (run.code, run.finding("env.script")["node"]) == (4, None)


def test_a_rendered_rank_sources_the_script_and_keeps_the_users_variables(fabricgate, tmp_path):
    (tmp_path / "srun").write_text('#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec "$@"')
    (tmp_path / "perf").write_text('#!/bin/bash\necho "$NCCL_FROM_SCRIPT|$NCCL_MINE|$LD_LIBRARY_PATH|$1"')
    for program in ("srun", "perf"):
        (tmp_path / program).chmod(0o755)
    batch = fabricgate("render", "--as", "sbatch", "--plugin-dir", SCRIPTED, "--fabric", "mock", "--num-nodes", 2,
                       "--gpus-per-node", 2, "--benchmark", tmp_path / "perf", "--env", "NCCL_MINE=$(mine)",
                       env=with_script(tmp_path, VENDOR_SCRIPT), text=True).stdout
    env = clean_env({"PATH": f"{tmp_path}:/usr/bin", "SLURM_JOB_ID": 1, "LD_LIBRARY_PATH": "/own"})
    done = subprocess.run(["bash", "-c", batch], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "a b computed|$(mine)|/vendor/lib:/vendor/more:/own|-b", done.stderr


def test_unknown_words_do_not_fail_a_reply_but_plugins_check_names_them(fabricgate):
    env = script({"counters": [{"name": "new", "kind": "latency"}, {"name": "old", "kind": "drop"}],
                  "parameters": [{"name": "level", "kind": "colour"}]},
                 detect={"found": True, "findings": [{"id": "mock.odd", "severity": "critical", "message": "odd"}]})
    shown = fabricgate("plugins", "show", "mock", "--plugin-dir", SCRIPTED, env=env).json["plugin"]
    assert ([one["name"] for one in shown["counters"]], shown["parameters"][0]["kind"]) == (["old"], "text")
    assert "mock.odd" in fabricgate("doctor", "--plugin-dir", SCRIPTED, "--fabric", "mock", env=env).ids("error")
    checked = fabricgate("plugins", "check", SCRIPTED, env=env, text=True)
    assert checked.code == 1
    assert all(words in " ".join(checked.stdout.split()) for words in ('"colour"', '"critical"', "entry in `counters`"))


@pytest.mark.parametrize("declares, additions, words", [
    ({}, {"found": True}, "no labels"), ({}, {"sidecars": [SIDECAR | {"name": "A_b"}]}, "container name"),
    ({}, {"sidecars": [SIDECAR, SIDECAR]}, "twice"), ({}, {"sidecars": [{"name": "a"}]}, "`image`"),
    ({}, {"mounts": [{"path": "opt", "mount": "/opt"}]}, "absolute"), ({}, {"sidecar": []}, "unknown field"),
    ({"fixed_env": ["*"]}, {}, "matches any text"), ({"refines": "mock"}, {}, "itself"),
    ({"features": [{"name": "X", "parameter": "x"}]}, {}, "not a flag")])
def test_plugins_check_finds_a_wrong_addition(fabricgate, declares, additions, words):
    run = fabricgate("plugins", "check", SCRIPTED, env=script(declares, pod_additions=additions))
    assert run.code == 1 and any(words in finding["message"] for finding in run.json["findings"])
