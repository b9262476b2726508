"""Selection order, and input that must be refused."""
import pytest

from nodes import roce_node


@pytest.mark.parametrize("arguments, named", [
    (["run", "--fabric", "omnipath"], "efa, gib, hccl, infiniband, nvls, roce, socket, tcpxo"),
    (["run", "--fabrik", "roce"], "did you mean --fabric?"),
    (["run", "--max-bytes", "lots"], "--max-bytes"),
    (["run", "--max-bytes", "0"], "--max-bytes"),
    (["run", "--max-bytes=-1"], "--max-bytes"),
    (["run", "--min-bytes", "2M", "--max-bytes", "1M"], "--min-bytes"),
    (["run", "--timeout", "soon"], "--timeout"),
    (["run", "--min-busbw", "0"], "--min-busbw"),
    (["run", "--min-busbw", "nan"], "--min-busbw"),
    (["run", "--engine", "mpi"], "--engine"),
    (["run", "--env", "NO_VALUE"], "--env"),
    (["run", "--check", "nccl-allreduce-bw-net"], "did you mean nccl-all-reduce-bw-net?"),
    (["run", "--engine", "host", "--check", "nccl-all-reduce-bw"], "cannot run the check"),
    (["run", "--engine", "host", "--fabric", "nvls"], "class nvlink"),
    (["run", "--fabric", "nvls", "--check", "host-all-reduce-bw"],
     "none of the requested checks uses a fabric of class"),
    (["run", "--fabric", "efa", "--fabric", "roce"], "twice"),
    (["run", "--recipe", "/no/such.yaml"], "/no/such.yaml"),
    (["run", "--out", "/proc/nowhere"], "/proc/nowhere"),
    (["run", "stray"], "stray"),
    (["detect", "--root", "/no/such"], "/no/such"),
    (["plugins", "show"], "NAME"),
    (["runn"], "did you mean run?")])
def test_bad_input_exits_4_and_names_its_cause(fabricgate, arguments, named):
    refused = fabricgate(*arguments)
    assert (refused.code, refused.json["verdict"]) == (4, "error")
    assert named in refused.json["findings"][0]["message"]
    as_text = fabricgate(*arguments, text=True)
    assert (as_text.code, as_text.stdout) == (4, "") and named in as_text.stderr


@pytest.mark.parametrize("text, line, named", [
    ("criteria: {fabric: roce\nvalidation: [", 2, "not YAML"),
    ("just words", 1, "map"),
    ("criteria:\n  fabric: warp\n", 2, "unknown fabric"),
    ("criteria:\n  fabric: roce\n  fabric: efa\n", 3, "twice"),
    ("validation:\n  performance:\n    checks:\n      - nccl-all-reduce-bw-nett\n", 4, "did you mean"),
    ("validation:\n  performance:\n    constraints:\n      - name: nccl-all-reduce-bw\n        value: fast\n", 5,
     "fast"),
    ("fabricgate:\n  size: {max: 1G}\n", 2, "did you mean sizes?"),
    ("fabricgate:\n  sizes: {max: big}\n", 2, "big"),
    ("fabricgate:\n  version: 2\n", 2, "newer fabricgate"),
    ("fabricgate:\n  plugins:\n    nccl-all-reduce-bw-nvls: roce\n", 3, "class nvlink")])
def test_a_bad_recipe_is_named_by_file_and_line(fabricgate, tmp_path, text, line, named):
    (tmp_path / "recipe.yaml").write_text(text)
    refused = fabricgate("run", "--recipe", tmp_path / "recipe.yaml")
    message = refused.json["findings"][0]["message"]
    assert refused.code == 4 and f"recipe.yaml:{line}" in message and named in message


@pytest.mark.parametrize("flag, variable, recipe, selected", [
    ("socket", "efa", "roce", "socket"), (None, " Socket ", "roce", "socket"), (None, " ", "SOCKET", "socket"),
    ("auto", "socket", "socket", "roce"), (None, "", "auto", "roce"), (None, "nvls", "socket", "socket")])
def test_the_first_source_that_names_a_fabric_wins(fabricgate, tmp_path, flag, variable, recipe, selected):
    roce_node(tmp_path)
    (tmp_path / "recipe.yaml").write_text(f"criteria: {{fabric: {recipe}}}")
    found = fabricgate("detect", "--root", tmp_path, "--recipe", tmp_path / "recipe.yaml",
                       *(["--fabric", flag] if flag else []), env={"AICR_NCCL_FABRIC": variable})
    assert found.json["selected"]["net"] == selected


def test_a_capture_of_dangling_links_is_not_a_node_without_rdma(fabricgate, tmp_path):
    (tmp_path / "sys/class/infiniband").mkdir(parents=True)
    (tmp_path / "sys/class/infiniband/mlx5_0").symlink_to("../../devices/pci0000:00/infiniband/mlx5_0")
    refused = fabricgate("detect", "--root", tmp_path)
    assert refused.code == 4 and "mlx5_0" in refused.finding("input.root")["message"]
