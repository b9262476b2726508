"""Made-up Ascend nodes, and the output of all_reduce_test."""
import json

from harness import SOURCE
from nodes import Node

CHECK = "hccl-all-reduce-bw"
PCIE, ROCE = "HCCL_INTRA_PCIE_ENABLE", "HCCL_INTRA_ROCE_ENABLE"
BOX16 = "Atlas 200T A2 Box16"
PROGRAMS = SOURCE / "tests/standin/hccl"
ON_PATH = {"PATH": f"{PROGRAMS}:/usr/bin:/bin"}
MANAGERS = ("davinci_manager", "devmm_svm", "hisi_hdc")
MIB = 1 << 20
# None is unset, and a link of None is a refusal.
PAIRS = [("1", None, "PCIe"), ("1", "0", "PCIe"), ("0", "1", "RoCE"), (None, "1", "RoCE"), ("0", "0", "PCIe"),
         (None, None, "PCIe"), ("1", "1", None), ("0", None, None), (None, "0", None), ("2", "1", None),
         (None, "true", None)]


def variables(pcie, roce):
    return {name: value for name, value in [(PCIE, pcie), (ROCE, roce)] if value is not None}


def env_flags(env):
    return [f"--env={name}={value}" for name, value in env.items()]


def ascend_node(path, product=BOX16, devices=16, chip=0xd802, without=(), files=None):
    node = Node(path)
    node.management_nic((0x19e5, 0xa222), "hns3")
    for _ in range(devices):
        node.function((0x19e5, chip), 0x120000, "devdrv_device_driver")
    names = [f"davinci{number}" for number in range(devices)] + list(MANAGERS if devices else ())
    node.write(node.root / "dev", {name: "" for name in names if name not in without})
    node.write(node.root, {"sys/class/dmi/id/product_name": product} | (files or {}))
    return node.root


def write_recipe(folder, env=None, **parameters):
    named = {name.replace("_", "-"): value for name, value in parameters.items()}
    path = folder / "recipe.yaml"
    path.write_text(json.dumps({"criteria": {"fabric": "hccl"}, "validation": {"performance": {"checks": [CHECK]}},
                                "fabricgate": {"version": 1, "parameters": named, "env": env or {}}}))
    return path


def output(sizes=(8, 16, 32, 64), last=64, result="success", algbw=20):
    """Sizes are in MiB. The bandwidth column is in GiB/s, as in Huawei's own sample."""
    return [f"the minbytes is {sizes[0] * MIB}, maxbytes is {last * MIB}, iters is 20, warmup_iters is 5",
            "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:"] + [
            f"{size * MIB:<17} | {size * MIB / algbw / 1e3:<14.2f} | {algbw / 1.073741824:<20.5f} | {result}"
            for size in sizes]


def command(ranks=8, program="all_reduce_test"):
    return f"+ mpirun -n {ranks} ./bin/{program} -b 8M -e 64M -f 2 -d fp32 -o sum -p {ranks} -n 20"
