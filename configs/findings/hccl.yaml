# The hccl plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  hccl.devices:
    means: The list of devices is malformed, names a device that the node lacks, or has fewer devices than ranks.
    remedy: List devices that the node has, each once, as in 0,1,8,9. A run has one rank per device.
  hccl.error:
    means: HCCL or the Ascend runtime printed an error, or mpirun says that a rank was killed.
    remedy: >-
      Read the first error in ~/ascend/log. Check with `npu-smi info` that the devices are healthy, and that no earlier
      run still holds them.
  hccl.illegal-link:
    means: HCCL_INTRA_PCIE_ENABLE and HCCL_INTRA_ROCE_ENABLE have a combination of values that HCCL does not allow.
    remedy: >-
      Set one of the two variables to 1 and the other to 0, or set the recipe's parameter `link` to `pcie` or `roce`.
  hccl.link-ignored:
    means: The variables that choose the link are set, but have no effect on HCCL on this product.
    remedy: Remove the setting, or correct the parameters `product` and `llm-datadist`.
  hccl.link-overridden:
    means: The parameter `link` overrode the HCCL_INTRA_* variables that were already set.
    remedy: To keep the variables as they are, remove `link` from the recipe.
  hccl.other-link:
    means: The run used a different link from the one in the recipe's parameter `link`.
    remedy: Run the benchmark again with the link that the recipe asks for.
  hccl.product-unknown:
    means: >-
      The Ascend product could not be detected, or the node does not match the parameter `product`. So fabricgate could
      not check whether the link setting has an effect, or whether the devices must be paired.
    remedy: Set the recipe's parameter `product` to the node's model.
  hccl.unpaired:
    means: >-
      Over PCIe, devices from both modules of a Box16 must be used in pairs: 0 with 8, 1 with 9, and so on. The message
      names the devices whose partner is missing.
    remedy: Add the missing devices, use devices from only one module, or set the parameter `link` to `roce`.
  npu.denied:
    means: This user has no permission to open a device node of the Ascend driver.
    remedy: Add the user to the group that owns the device nodes.
  npu.hidden:
    means: The container was given only some of the server's Ascend devices, so the others are not tested.
    remedy: To test the whole server, give the container every /dev/davinciN.
  npu.no-device-node:
    means: Some Ascend devices on the PCI bus have no /dev/davinciN.
    remedy: Check the driver with `npu-smi info`. In a container, pass in each /dev/davinciN.
  npu.no-manager-node:
    means: >-
      `davinci_manager`, `devmm_svm` or `hisi_hdc` is missing from /dev.
    remedy: Load the Ascend driver. In a container, pass in these device nodes too.
