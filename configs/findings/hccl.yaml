# The hccl plugin's own findings, in the form of ../findings.yaml.
version: 1
findings:
  hccl.devices:
    means: The choice of devices is refused.
    remedy: List devices that the node has, each once, as in 0,1,8,9.
  hccl.error:
    means: HCCL or the Ascend runtime printed an error, or mpirun says that a rank was killed.
    remedy: Read the first error in ~/ascend/log. Check with `npu-smi info` that the devices are healthy and free.
  hccl.illegal-link:
    means: The two variables that choose the link have values that HCCL does not allow.
    remedy: Set one to 1 and the other to 0, or give `link` among the recipe's parameters.
  hccl.link-ignored:
    means: The setting that chooses the link does nothing for HCCL here.
    remedy: Remove it, or correct the parameters `product` and `llm-datadist`.
  hccl.link-overridden:
    means: The parameter `link` took the place of the variables that were set.
    remedy: Leave `link` out to use the variables as they are.
  hccl.other-link:
    means: The log shows another link than the recipe's `link`.
    remedy: Run it as the recipe says.
  hccl.product-unknown:
    means: >-
      The product is not known, or the node contradicts the one that was stated, so the effect of the setting and the
      pairing of devices could not be checked.
    remedy: Give `product` among the recipe's parameters.
  hccl.unpaired:
    means: Over PCIe, devices from both modules of a Box16 must pair up. It names those that lack their twin.
    remedy: Take the twins too, keep to one module, or use the link `roce`.
  npu.denied:
    means: This user may not open a device node of the Ascend driver.
    remedy: Add the user to the group that owns them.
  npu.hidden:
    means: In a container, some devices on the bus lack their /dev/davinciN, and are not tested.
    remedy: Give the container all of them to test the whole server.
  npu.no-device-node:
    means: Devices on the bus lack their /dev/davinciN.
    remedy: Check the driver with `npu-smi info`. In a container, pass in each one.
  npu.no-manager-node:
    means: >-
      `davinci_manager`, `devmm_svm` or `hisi_hdc` is missing from /dev.
    remedy: Load the Ascend driver. In a container, pass these in too.
