# The meaning and default remedy of each finding that the core and the SDK report. `fabricgate explain` prints them, and
# a finding gets its remedy from here unless the code gives a more specific one. Plugins define their own findings in
# findings/, and known log lines are in diagnoses.yaml. After a change, run scripts/write-findings-page.
# `node-fault` marks the errors for which a hook of `preflight` may drain the node.
version: 1
findings:
  accept.group:
    means: >-
      A group of nodes was slow or failed together twice, although each of them passed in pairs. The fault is in the
      network between them, or shows only under load. It rejects the cluster, and blames no node.
    remedy: Check routing, congestion control and the switches' drop and pause counters under load.
  accept.inconclusive:
    means: A test of `accept` gave no evidence either way, in three tries, or had no floor to be judged by.
    remedy: >-
      Use `fabricgate run` on these nodes to see why, or give the stage a floor in the recipe. If the rails are isolated
      by design, leave loopback out of the recipe's stages.
  accept.lacking:
    means: The node lacks the GPUs or the fabric that most other nodes have, so it is rejected.
    remedy: Check the node's devices and drivers.
  accept.most-fail:
    means: >-
      Most nodes failed a test in which each runs alone, so no single node is blamed. It is only a warning if they were
      merely slower than a few others, or if the stage loopback gave no figure, as on rails that are isolated by design.
    remedy: Check the floor, and what the nodes share, such as the driver.
  accept.not-run:
    means: A stage could not run, so the cluster cannot be accepted. The message gives the cause.
    remedy: Remove that cause, or leave the stage out of the recipe's stages if it does not apply to this cluster.
  accept.rejected:
    means: The node failed a stage of `accept`, and dropped out of the later ones. Its ticket has the evidence.
    remedy: Repair the part that the ticket names, then retest with --from and this result.
  accept.undecided:
    means: The node was not shown to be faulty, but one of its tests left a doubt, so the cluster cannot be accepted.
    remedy: Do what the message says, then retest with --from and this result.
  accept.unfinished:
    means: The result is a plan, or was saved before every stage had finished.
    remedy: Continue with --from and this result.
  audit.nothing:
    means: >-
      A file has nothing to check, for example because a failed login was saved instead of a configuration. The audit is
      inconclusive.
    remedy: Give only switch configurations, LLDP output, a cable plan or the JSON output of `doctor`.
  baseline.changed:
    means: The set-up has changed since the baseline was captured. The message lists the changes.
    remedy: If the change is permanent, capture a new baseline.
  baseline.duplicate:
    means: A run was given more than once, perhaps as a copy or as a saved result. It counts once.
    remedy: Give three different runs or more.
  baseline.entry:
    means: >-
      The baseline has figures for several numbers of hosts, and the message says which one was used. For a number that
      it lacks, that is the slowest of the next smaller job and all the larger ones.
    remedy: Nothing. The comparison is closest on a number of hosts that the baseline has.
  baseline.few-runs:
    means: The baseline comes from fewer than three runs, so its run-to-run variation is mostly a guess.
    remedy: Capture the baseline again from three runs or more.
  baseline.mismatch:
    means: >-
      The baseline is for another collective, fabric or job shape, or for a smaller cluster, or lacks the size that
      `localize` measures. The exit status is 4, and `run` stops before it measures anything.
    remedy: Use a baseline of the same collective, fabric and job shape, or capture one.
  baseline.no-speed:
    means: The input has no measurement that the baseline has a figure for, so the comparison is inconclusive.
    remedy: To compare the speed too, use `fabricgate run --baseline`.
  baseline.node-changed:
    means: A node's hardware, versions or NIC settings differ from those with which the cluster was accepted.
    remedy: If the change was not intended, undo it. Otherwise accept the cluster again to get a new baseline.
  baseline.node-missing:
    means: A node of the accepted cluster was not part of this run, or did not answer.
    remedy: If the node should be in service, check it with `fabricgate doctor`.
  baseline.node-new:
    means: A node was not part of the cluster when it was accepted.
    remedy: Accept the cluster again to get a baseline that has this node.
  baseline.refused:
    means: >-
      The runs cannot become a baseline. One of them did not pass, has no proven transport, has a different job shape,
      lacks the size at which another ends, or was at most half as fast as another.
    remedy: Give only runs that passed with their transport proven, all with the same fabric and job shape.
  baseline.regression:
    means: >-
      At some size, busbw is below the baseline's median by more than the run-to-run variation, or is below half the
      median. Under 1 GB/s, times are compared instead, because tables round busbw too coarsely.
    remedy: Undo what changed since the baseline, or look for a slow node with `fabricgate localize`.
  baseline.saved-verdict:
    means: A saved result did not pass, for a reason that a comparison with a baseline cannot remove. Its verdict stands.
    remedy: Read its findings with `fabricgate report`, correct the cause, and run it again.
  baseline.size-missing:
    means: The run stops short of the baseline's sizes, or goes beyond them, so it is inconclusive.
    remedy: Run the sizes that the baseline has.
  benchmark.failed:
    means: >-
      A plugin's own benchmark did not start, or exited with an error. No node is blamed, because the installation may
      be at fault.
    remedy: Check that the benchmark and its libraries are installed, and run it by hand on that node.
  cable.advice:
    means: The NIC's firmware reports a problem with the link, such as bad signal integrity.
    remedy: Clean and reseat both ends of the cable. `mlxlink -d DEVICE -m -c -e` shows more.
  cable.ber:
    means: >-
      A link's bit error rate, before or after FEC, is above its threshold. The rate covers the time since it was last
      cleared.
    remedy: >-
      Clean and reseat both ends of the cable, or replace it. Then clear the figures with `mlxlink -d DEVICE --pc`.
    node-fault: true
  cable.fec:
    means: FEC has often come close to its limit on this link, or has often failed.
    remedy: Clean and reseat both ends of the cable. Then clear the figures with `mlxlink -d DEVICE --pc`.
    node-fault: true
  cable.optics:
    means: >-
      A reading of the cable's module is outside the module's own limits. For optical power on a link that is up, this
      is an error.
    remedy: >-
      For low received power, clean the fibre and check the module at its other end. Otherwise check the cooling, or
      replace this module.
    node-fault: true
  cable.replaced:
    means: The link has a cable with another serial number, so its earlier flaps and errors no longer count.
    remedy: Nothing.
  check.not-in-input:
    means: >-
      The input has no run of a check that was requested, so that check is inconclusive. It is also reported if a
      plugin's benchmark table may come from another program, or from a run across several servers.
    remedy: Add the log of a run of that check, or use --check to judge only the checks that were run.
  cleanup.incomplete:
    means: The run's Slurm job may still hold its nodes.
    remedy: Run the `scancel` command that the finding gives.
  cleanup.kept:
    means: >-
      `cleanup` did not remove a run, because it may still be running.
    remedy: To remove it anyway, add --run with its id.
  cleanup.removed:
    means: >-
      `cleanup` removed a run's Kubernetes objects.
    remedy: Nothing.
  cleanup.would-remove:
    means: >-
      `cleanup --dry-run` found a run to remove.
    remedy: To remove it, repeat the command without --dry-run.
  conformance.call-failed:
    means: A call into the plugin returned an error or an invalid reply.
    remedy: Correct the call that the message names. `plugins check --in-process` shows what the plugin prints.
  conformance.claims-output:
    means: The plugin's `read_output` mistakes empty text or an NCCL log for its benchmark's output.
    remedy: Return no table and no refusal for text that the benchmark did not print.
  conformance.crash:
    means: The plugin crashed, in the call that the message names.
    remedy: Run `plugins check --in-process FILE` under a debugger.
  conformance.description:
    means: The plugin's description has a missing or malformed field.
    remedy: Correct what `describe` returns.
  conformance.exit:
    means: The plugin ended the process, in the call that the message names.
    remedy: Return an error instead of exiting.
  conformance.hang:
    means: A call into the plugin did not return within --timeout.
    remedy: Run `plugins check --in-process FILE` under a debugger.
  conformance.load:
    means: The file does not load as a plugin, or needs a newer ABI.
    remedy: Fix the problem that the message names, and check the plugin again.
  conformance.matches-empty-node:
    means: The plugin finds its fabric on a node with no devices.
    remedy: Make `detect` set `found` only where the node's facts show the fabric's hardware.
  conformance.passes-empty:
    means: The plugin claims that its fabric was used when there is no evidence, or passes a table that has no NCCL log.
    remedy: Make `assess` answer `proven` or `carried` only when the evidence shows it.
  conformance.passes-other:
    means: The plugin claims a run that used another transport.
    remedy: >-
      Narrow `carriers` to the fabric's network and provider, and make `assess` prove only those. Only a `fallback`
      plugin may claim sockets.
  conformance.sample-log:
    means: One of the plugin's sample logs does not get the result that the sample expects.
    remedy: Correct the plugin, or the sample.
  conformance.sample-node:
    means: On one of the plugin's sample nodes, `detect` does not give the result that the sample expects.
    remedy: Correct `detect`, or the sample.
  conformance.symbols:
    means: The file does not export `fabricgate_plugin_entry`, or exports other symbols too.
    remedy: Build it with fabricgate_add_plugin(), or link it with the SDK's plugin.map as its version script.
  conformance.unknown-field:
    means: A reply from the plugin has a field that this release does not know, and would ignore.
    remedy: Correct the field's name. If it is from a newer SDK, check the plugin with that release.
  conformance.unknown-id:
    means: >-
      The plugin returns a finding id that is not defined in its findings file, its diagnoses or the core. It is only a
      warning if no test triggered the finding, but the plugin's code contains what looks like a misspelt id.
    remedy: Correct the id, or add it to the plugin's findings file.
  conformance.unstable:
    means: A call gave different answers to the same request.
    remedy: >-
      Answer from the request alone: keep no state, and read no clock or file.
  conformance.workload:
    means: >-
      The plugin's workload sets a variable with an invalid name, or cannot be rendered. Or its benchmark gives no
      command for any sample node.
    remedy: Correct the call that the message names.
  counters.congestion:
    means: A NIC's congestion counters rose during the run, so congestion control slowed its traffic.
    remedy: This is normal congestion control. Look further only if the run was slow.
  counters.drop:
    means: A NIC counted dropped packets during the run.
    remedy: >-
      Packets were lost at this NIC or somewhere on its path. Check its cable, the switches' error counters, and on RoCE
      that PFC and ECN cover this traffic.
  counters.idle-nic:
    means: >-
      A NIC sent under 1% of what a typical NIC on its node sent. This is checked only if the job uses every GPU, with
      sizes of 64 MiB or more.
    remedy: Check NCCL_IB_HCA. Run `fabricgate topo` to see whether this NIC is the nearest one to any GPU.
  counters.link-flap:
    means: A NIC's link went down during the run.
    remedy: Reseat or replace the NIC's cable and optics.
    node-fault: true
  counters.lopsided:
    means: >-
      A NIC sent under a third of what a typical NIC on its node sent. This is checked only if the job uses every GPU,
      with sizes of 64 MiB or more.
    remedy: Check NCCL_IB_HCA. Run `fabricgate topo` to see whether this NIC is the nearest one to any GPU.
  counters.no-traffic:
    means: >-
      A host's compute NICs together sent less than half of the bytes that the all-reduce needs. So the traffic did not
      take the path that the log shows, and the transport is disproven.
    remedy: Check NCCL_NET, the network plugin and --nics.
  counters.not-checked:
    means: A NIC has no known counter of RDMA traffic, or its counter was reset or is stuck at its maximum.
    remedy: Nothing. The transport is judged from the logs alone.
  counters.pause:
    means: A NIC's pause counters rose during the run, so flow control paused its traffic.
    remedy: This is normal flow control. Look further only if the run was slow.
  counters.retransmission:
    means: A NIC counted retransmissions during the run.
    remedy: >-
      Packets were lost at this NIC or somewhere on its path. Check its cable, the switches' error counters, and on RoCE
      that PFC and ECN cover this traffic.
  data.unchecked:
    means: The benchmark did not check its sums, so the run cannot pass.
    remedy: Run the benchmark again with -c 1, which checks the sums.
  data.wrong:
    means: The all-reduce gave wrong sums.
    remedy: >-
      Do not use these nodes. Look for Xid, ECC and PCIe errors, and find the faulty node with `fabricgate localize`.
    node-fault: true
  doctor.not-checked:
    means: >-
      Some checks could not run. For example, reading ACS needs root, and a captured tree has no process limits or CUDA
      driver to check.
    remedy: Run `fabricgate doctor` on the node as root, and again inside the job's container.
  drain.blocks-retest:
    means: A node to retest is out of service, and the retest may not or cannot use it. Nothing was started.
    remedy: Add --drain if fabricgate drained the node. Otherwise put the node back in service first.
  drain.drained:
    means: A faulty node is drained or cordoned, because --drain was given. Jobs that already run on it go on.
    remedy: Repair the node. Then test it again with --from and --drain.
  drain.failed:
    means: The scheduler did not answer, or refused to change a node. The verdict on the nodes stands.
    remedy: Check the node's state, and run the commands in the report yourself.
  drain.not-ours:
    means: Somebody else took a node out of service, so --drain did not change it.
    remedy: Tell them what the test found, so that they do not put a faulty node back.
  drain.not-permitted:
    means: The scheduler does not let this user drain or cordon nodes, which --drain asks for. Nothing was started.
    remedy: Run as a user who may, or leave out --drain.
  drain.not-resumed:
    means: A retest cleared a node that bears our reason, but the node is still drained or cordoned.
    remedy: Run the command that the finding gives, or retest with --drain.
  drain.resumed:
    means: A retest with --drain cleared a node that bore our reason, and put it back in service.
    remedy: Nothing.
  drain.skipped:
    means: >-
      No node was changed in spite of --drain, because more were faulty than --max-drain allows, or the run did not
      finish. Nodes that were out of service before still are.
    remedy: >-
      Finish an unfinished run with --from. If many nodes are faulty, look for a cause that they share, and then raise
      --max-drain or run the commands in the report.
  drain.unreserved:
    means: >-
      A retest resumed nodes that it could not reserve, so a queued job could have taken them before the retest did.
    remedy: Check with `squeue --nodelist` or `sacct --nodelist` whether another job ran there.
  env.fixed:
    means: >-
      A flag, a recipe or a sweep would change a variable that the fabric's vendor fixes. The vendor's library may end a
      job that has another value, so nothing is run.
    remedy: Leave that variable alone.
  env.hca-extra:
    means: NCCL_IB_HCA also matches an active port that is not a compute NIC.
    remedy: Set NCCL_IB_HCA to match only the compute NICs.
  env.hca-none:
    means: NCCL_IB_HCA matches no compute NIC. It is an error, or a warning on a node with no GPU.
    remedy: Unset NCCL_IB_HCA, or set it to the compute NICs.
  env.hca-partial:
    means: NCCL_IB_HCA leaves out a compute NIC. It is an error if other nodes use all their NICs.
    remedy: If that is not intended, add the NIC to NCCL_IB_HCA.
  env.level-ignored:
    means: NCCL ignores NCCL_NET_GDR_LEVEL or NCCL_P2P_LEVEL, because its value is not a level name in capitals.
    remedy: Set it to a level name, such as PXB.
  env.level-number:
    means: >-
      NCCL_NET_GDR_LEVEL or NCCL_P2P_LEVEL is set to a number. That is easy to get wrong, because these numbers differ
      from the distances in NCCL's log.
    remedy: Set it to the name of the level that you intended, such as PXB.
  env.overridden:
    means: >-
      fabricgate changed or removed one of the site's or the user's variables for the ranks, because the check needs
      another value. It is a warning if the original setting might keep the site's own jobs off the fabric.
    remedy: To test with the original setting, use --check nccl-all-reduce-bw. `run --dry-run` shows every variable.
  env.script:
    means: >-
      The fabric takes its settings from a vendor's script, which is missing on the node or failed when it was sourced.
    remedy: >-
      Install the vendor's NCCL plugin on the node. In a container, mount its folder at the path that the message names.
  env.socket-ifname:
    means: NCCL_SOCKET_IFNAME matches no interface that is up with an address, so NCCL cannot start.
    remedy: Compare NCCL_SOCKET_IFNAME with the output of `ip address` inside the job.
  env.topo-file:
    means: >-
      A virtual machine shows no NIC on any GPU's PCIe switch, and NCCL_TOPO_FILE is not set, so NCCL may not use
      GPUDirect.
    remedy: Give the job the cloud's topology file, and name it in NCCL_TOPO_FILE.
  evidence.no-table:
    means: The input has no table of results, so neither speed nor correctness was measured.
    remedy: Add the output of all_reduce_perf, or measure with `fabricgate run`.
  evidence.other-job:
    means: >-
      The input also has output that is not from this run. If that shows a failure or a rank that started, it is judged
      as a job of its own.
    remedy: Put each job's log in its own file.
  expect.excused:
    means: >-
      A node has fewer GPUs or NICs, or a lower line rate, than its platform or the recipe expects. This is allowed
      because of a choice that you made, such as --nics, which the message names.
    remedy: Remove that setting to check that the node has all its GPUs and NICs.
  expect.gpu-model:
    means: A node's GPUs are not the model that the recipe or its platform expects.
    remedy: Check that you chose the right nodes and the right recipe.
    node-fault: true
  expect.gpus:
    means: A node has fewer GPUs than the recipe or its platform expects, or gives the job fewer.
    remedy: >-
      Compare lspci with nvidia-smi, look for Xid errors in dmesg, and check the job's GPU request. If this is intended,
      describe the node in the recipe's `expect`.
    node-fault: true
  expect.network:
    means: A node has fewer compute NICs, or a lower line rate, than the recipe or its platform expects.
    remedy: >-
      Look for the missing or slow NICs in lspci and dmesg. Check that the node was launched with all its NICs, and that
      the job requests them. If this is intended, describe the node in the recipe's `expect`.
    node-fault: true
  expect.rate-assumed:
    means: >-
      The NICs do not report their full rate, so the expected rate is assumed as the line rate. This happens in a pod
      whose VFs span several planes.
    remedy: Use `fabricgate run` to confirm this rate by measuring it.
  expect.unchecked:
    means: >-
      A node did not report a value that `expect` states, so the verdict is inconclusive. With `doctor --root` it is
      only a warning.
    remedy: Run this command on the node itself, with the job's own libraries.
  expect.version:
    means: The version of the GPU driver, a NIC's firmware or NCCL differs from the one that `expect` states.
    remedy: Install the expected version, or correct `expect`.
    node-fault: true
  fabric.absent:
    means: >-
      The nodes lack the fabric that you named, or have no fabric of the class that the check needs. On Kubernetes, they
      do not offer the fabric's resource.
    remedy: Run `fabricgate detect` on a node to see why. Repair the fabric, or name the one that the nodes have.
  fabric.also-present:
    means: The nodes also have a second fabric, with less bandwidth, which was not tested.
    remedy: Test it with --fabric.
  fabric.mixed:
    means: The nodes do not all have or offer the same fabric, so nothing was run.
    remedy: Test each kind of node separately, or repair the nodes that lack their fabric.
  fabric.tie:
    means: >-
      Two fabrics are present with the same bandwidth, so detection cannot choose between them. The exit status is 4.
    remedy: Choose one with --fabric.
  fabric.unused:
    means: A fabric was named, but none of the requested checks uses a fabric of its class.
    remedy: Use --check to choose a check that tests this fabric.
  feature.unproven:
    means: >-
      The recipe requires a feature of the fabric, such as SHARP, and the log does not show whether it ran. The run is
      inconclusive.
    remedy: Use `fabricgate run`, which sets the logging that shows it.
  feature.unused:
    means: The recipe requires a feature of the fabric, such as SHARP, and the log shows that it did not run.
    remedy: Read the quoted lines, which say why.
  fleet.slow-run:
    means: >-
      In a fleet's logs, a run is clearly slower than the same test on other hosts, and no faulty node, path or group
      explains it. The result is inconclusive.
    remedy: Run `fabricgate localize` on its hosts, with some that are healthy.
  fleet.too-few-runs:
    means: >-
      A host is healthy only after it has passed in pairs that can be compared with others. These hosts lack such runs,
      so they are undecided. That does not change the verdict.
    remedy: Add the logs of more pairs, or run `fabricgate localize`.
  gdr.distance:
    means: The PCIe distance from the GPUs to the NICs that they used, as NCCL logged it.
    remedy: Nothing. `fabricgate topo` shows every path on a node.
  gdr.far-nic:
    means: >-
      A GPU reached its NIC through a CPU (NCCL's distance PHB or SYS). Either the log shows a nearer NIC, or NCCL
      turned GPUDirect off because of the distance.
    remedy: >-
      Run `fabricgate topo` on that node, and give each GPU its nearest NIC, with NCCL_IB_HCA or the pod's devices. If
      no NIC is nearer, `fabricgate sweep gdr` shows whether a higher NCCL_NET_GDR_LEVEL helps.
  gdr.off:
    means: No network connection used GPUDirect RDMA, so all data passed through host memory.
    remedy: Check nvidia-peermem or DMA-BUF, NCCL_NET_GDR_LEVEL, and how far each GPU is from its NIC.
  gdr.partial:
    means: >-
      Only some network connections used GPUDirect RDMA. It is an error if a rank lacks GPUDirect while the same rank of
      a similar host has it. Otherwise it is a warning, because NCCL turns GPUDirect off for a GPU that is far from its
      NIC.
    remedy: >-
      On the affected hosts, check nvidia-peermem or DMA-BUF, NCCL_NET_GDR_LEVEL, and how far each GPU is from its NIC.
  gdr.unavailable:
    means: >-
      The node supports neither peer memory (on EFA, a feature of the efa driver) nor DMA-BUF, so traffic will be copied
      through host memory.
    remedy: Enable peer memory or DMA-BUF. DMA-BUF needs NVIDIA's open kernel module and Linux 5.12 or newer.
  gpu.absent:
    means: The check needs a GPU, but the node has none, or the driver shows too few.
    remedy: Run the check on GPU nodes. To test a network with no GPU, use --check host-all-reduce-bw.
  gpu.count:
    means: A node has a different number of GPUs than most of the nodes.
    remedy: Compare nvidia-smi on the nodes, or test each kind of node separately.
  gpu.driver:
    means: CUDA or HIP sees none of the node's GPUs. Its library may be missing, be a stub, or fail to start.
    remedy: >-
      Check that nvidia-smi works inside the job or container, and that it was given the GPUs. On a node with
      NVSwitches, check that nvidia-fabricmanager is running.
    node-fault: true
  gpu.error:
    means: A CUDA or HIP call failed on this node.
    remedy: Look for Xid errors in this node's kernel log, and for other processes that are using the GPU.
  gpu.hang:
    means: >-
      GPU work that does not depend on other ranks made no progress for --hang-timeout (at least 60 s), so this node is
      the likely cause.
    remedy: Look for Xid errors in this node's kernel log, and see if nvidia-smi answers.
  gpu.hidden:
    means: CUDA or HIP sees only some of the node's GPUs, so the others were not tested.
    remedy: Check CUDA_VISIBLE_DEVICES, the job's GPU request, and nvidia-smi.
  gpu.link:
    means: A link between two GPUs of a node is down or slow, according to the driver.
    remedy: Reset the node. If the link stays down, have the GPU board repaired.
    node-fault: true
  gpu.lost:
    means: A GPU that an earlier reading saw is gone from the PCI bus.
    remedy: >-
      Reboot the node. If it happens again, have the GPU checked. If you removed it on purpose, delete the state file.
    node-fault: true
  gpu.memory:
    means: A GPU has too little free memory for the smallest size, or an allocation failed.
    remedy: End the other processes that nvidia-smi shows on this GPU, or lower --max-bytes.
  gpu.slow-path:
    means: >-
      A host's GPUs reach each other by a slower path than those of a similar host: over PCIe instead of NVLink, or
      through host memory instead of P2P.
    remedy: >-
      Compare `nvidia-smi topo -m` and `nvidia-smi nvlink --status` on the two hosts. On the slower one, check the
      fabric manager and NCCL_P2P_DISABLE.
  hang.behind:
    means: >-
      Some ranks never reached an operation that the others wait in. One hang makes them suspects, and shows no node to
      be faulty.
    remedy: >-
      Read the end of the suspects' output, and see where they stand with `py-spy dump`. A slow data loader, a
      checkpoint or a branch that only some ranks take is the usual reason.
  hang.mismatch:
    means: >-
      The ranks called different operations or sizes at the same point, or wait for each other in different groups. That
      is a fault of the program, and not of the network.
    remedy: >-
      Find the branch or the input that differs between the ranks. With TORCH_DISTRIBUTED_DEBUG=DETAIL, PyTorch reports
      the first call that differs.
  hang.missing:
    means: >-
      Some ranks left no record of an operation that the others wait in. They died or froze, or their files were not
      given. One hang makes them suspects, and shows no node to be faulty.
    remedy: >-
      Check that the input has every rank's files. Then read the end of the suspects' output, and dmesg on their hosts.
  hang.none:
    means: The flight-recorder dumps or RAS reports show no rank that waits for another.
    remedy: If the job did hang, save them while it hangs. RAS does not count sends and receives, so prefer the dumps.
  hang.stuck:
    means: >-
      Every rank entered an operation, and it did not finish. That points at the fabric or a GPU, and not at the
      program.
    remedy: >-
      Look for link errors and Xid lines on the job's hosts with `fabricgate doctor`.
  hang.unlocated:
    means: Ranks wait in an operation, but too few left a record to show whom they wait for.
    remedy: >-
      Give every rank's output and flight-recorder dump. PyTorch writes the dumps if TORCH_NCCL_DUMP_ON_TIMEOUT=1 and
      TORCH_FR_BUFFER_SIZE=2000 are set.
  host.bad-spec:
    means: The host engine has no buffer size to measure, or its ranks have different numbers of NICs.
    remedy: Check --min-bytes, --max-bytes and --nics.
  host.libfabric:
    means: A libfabric call failed on this node.
    remedy: Run again with FI_LOG_LEVEL=warn to see the provider's own error messages.
  host.no-address:
    means: An RDMA port has no IP address, which the host engine needs for RDMA CM.
    remedy: Give the port's interface an IP address (IPoIB on InfiniBand), or use the nccl engine, which needs none.
  host.no-device:
    means: >-
      There is no NIC to run on, or libfabric does not offer the provider on that NIC. The message lists what it offers.
    remedy: Check that the NIC is up and that no FI_*_IFACE variable hides it, or choose other NICs with --nics.
  host.no-memory:
    means: The host engine's first size does not fit in memory, or an allocation failed.
    remedy: Lower --min-bytes or --max-bytes, run fewer ranks on the node, or raise its memory limit.
  host.no-provider:
    means: >-
      libfabric does not offer the plugin's provider on this node. The message lists what it offers. If no node has the
      provider, none is blamed, and the exit status is 4.
    remedy: >-
      Install a libfabric that has this provider, and the device's user-space driver. `fi_info` must list the provider.
  host.open-files:
    means: The host engine's connections need more open files than the rank's hard limit allows.
    remedy: Raise the hard limit (ulimit -Hn), or use fewer --lanes or nodes.
  host.register:
    means: The host engine's buffers cannot be registered, usually because of the locked-memory limit.
    remedy: Raise the locked-memory limit (`ulimit -l unlimited`, or IPC_LOCK in a container), or lower --max-bytes.
  host.short-messages:
    means: >-
      The largest size gave each NIC only short messages. EFA copies those on the CPU instead of using RDMA reads, so the
      figure understates the network.
    remedy: Raise --max-bytes to the size in the message.
  hosts.interface:
    means: >-
      In a job that failed or did not finish, NCCL chose an interface that usually does not reach other hosts, such as a
      veth or a container bridge.
    remedy: Set NCCL_SOCKET_IFNAME to an interface that all the hosts share.
  hosts.link-layer:
    means: >-
      In a job that failed or did not finish, NCCL was given both InfiniBand and RoCE ports. Ports of different link
      layers cannot connect.
    remedy: Set NCCL_IB_HCA to the ports of the compute fabric.
  hosts.nccl-version:
    means: The hosts of a job that failed or did not finish run different versions of NCCL.
    remedy: Use the same image on all nodes, and check LD_LIBRARY_PATH on each.
  hosts.nic-count:
    means: NCCL listed different numbers of RDMA ports on the hosts of a job that failed or did not finish.
    remedy: Compare ibv_devinfo inside the job on these hosts, and name the same ports on all with NCCL_IB_HCA.
  hosts.setting:
    means: A setting of NCCL differs between the hosts of a job that failed or did not finish.
    remedy: >-
      Unless the hosts need different values, set it alike on all of them. Look in /etc/nccl.conf too, and check that
      the launcher passes the variable on.
  input.baseline:
    means: The file is not a valid baseline, has no figures, or is from a newer fabricgate.
    remedy: Capture the baseline again.
  input.binary:
    means: A file is neither text nor gzipped text. The message says what it is.
    remedy: If it is an archive, unpack it. Otherwise leave it out, and give the output of nccl-tests or NCCL's logs.
  input.broken-link:
    means: A folder has a link to something that does not exist. Evidence may be missing, so the result is inconclusive.
    remedy: Restore what the link points to, or remove the link.
  input.diagnoses:
    means: The installed diagnoses.yaml is damaged, or from a newer fabricgate.
    remedy: Correct the line that the message names, or reinstall fabricgate.
  input.dump:
    means: >-
      A flight-recorder dump or a RAS report is cut short or damaged, is past a limit, or holds more than plain data.
      The other files are still used.
    remedy: Get a complete copy. A dump's name must end in its rank, as in comm_lib_trace_rank_3.
  input.empty:
    means: A file is empty, or a folder has no files to read.
    remedy: Check the path, and that the job wrote its output.
  input.fabric:
    means: No loaded fabric plugin has the name that you gave.
    remedy: >-
      Correct the name, or give the plugin's folder with --plugin-dir. `fabricgate plugins list` shows the plugins.
  input.findings:
    means: A findings file, which `explain` reads, is damaged or from a newer fabricgate.
    remedy: Correct the line that the message names, or reinstall fabricgate.
  input.limit:
    means: The input exceeds one of fabricgate's limits. The message gives the limit.
    remedy: Check that this is the file that you meant, or give less input at a time.
  input.nodes:
    means: >-
      The node list or host file is malformed, names one machine twice, or does not name nodes that the command can use.
    remedy: Check the names, and write the list as gpu01,gpu02 or gpu[01-04,07].
  input.option:
    means: A command, flag, operand or variable is unknown, has an invalid value, or conflicts with another.
    remedy: See the command's --help.
  input.platforms:
    means: A file of platforms, GPUs and NICs is malformed.
    remedy: Correct the line that the message names.
  input.pod-patch:
    means: A pod patch is malformed, or would change a part of the pod that the run depends on. Nothing was created.
    remedy: Leave that part out of the patch.
  input.profile:
    means: The profile cannot be found, or has a key or a value that is not allowed.
    remedy: Correct the line that the message names, or name a built-in profile.
  input.recipe:
    means: The recipe is invalid, or has no check that fabricgate performs.
    remedy: Correct the line that the message names.
  input.result:
    means: >-
      The file is not a valid result, or is from a newer fabricgate. Or --from was given a result that is not from
      `localize`.
    remedy: Give the result.json that `fabricgate localize --out` wrote.
  input.root:
    means: >-
      The path given to --root or --stage is not a node's captured tree, or a capture file that this release can read.
    remedy: Give a folder that holds a node's sys/, or a file from `fabricgate doctor --capture`.
  input.snapshot:
    means: The file is not a valid AICR snapshot.
    remedy: Correct the line that the message names, or take the snapshot again.
  input.topology:
    means: >-
      A switch topology is malformed, or lacks a node under test. Or the file given to `topo` is truncated, or in an
      unknown format.
    remedy: Correct what the message names, or give the complete file.
  input.skipped:
    means: Something in a folder was not read. The message says why.
    remedy: If it holds evidence, name it on the command line.
  input.unreadable:
    means: A file or folder cannot be read completely, or a file is too long.
    remedy: Check the path and its permissions, and that the file is complete.
  input.unrelated:
    means: >-
      A file has no NCCL log line and no all-reduce table. If it is the only input, the exit status is 4. If you named
      it among other files, the result is inconclusive. If it was found in a folder, it is only noted.
    remedy: Give the output of nccl-tests or of a failed job, NCCL's own log, or the dumps of a hung job.
  input.version:
    means: A transcript is from a newer fabricgate.
    remedy: Read it with that release, or a later one.
  internal.error:
    means: fabricgate hit an unexpected error. This does not indicate a fault in the cluster.
    remedy: Please report this as a bug.
  kernel.sxid:
    means: >-
      The kernel logged an error of an NVSwitch. It is only a warning if it is not fatal, or if it was logged before the
      first reading.
    remedy: >-
      Reset the node's GPUs and NVSwitches, or reboot it. If it happens again, send `nvidia-bug-report.sh`'s output to
      the supplier.
    node-fault: true
  kernel.xid:
    means: >-
      The kernel logged an error of a GPU's NVLink or PCIe link. It is only a warning if it is not fatal, or if it was
      logged before the first reading and may have been repaired.
    remedy: >-
      Reset the GPU, or reboot the node. If it happens again, send `nvidia-bug-report.sh`'s output to the supplier.
    node-fault: true
  kubernetes.admission:
    means: An admission policy rejected the run's objects. The exit status is 4.
    remedy: >-
      Use a namespace whose policy allows them. RDMA needs IPC_LOCK, which needs the pod security level `privileged`.
  kubernetes.api:
    means: The API server cannot be reached, or kubectl's output cannot be read. The exit status is 4.
    remedy: Check that `kubectl get nodes` works with the same kubeconfig and context.
  kubernetes.device-count:
    means: >-
      A node offers fewer devices than the other nodes. It is only a warning if the node has more, or is another
      instance type.
    remedy: Compare the nodes' devices and drivers, or test each kind of node separately.
  kubernetes.device-plugin:
    means: >-
      A pod was granted its NICs, but none appeared in it. The exit status is 4 if that happened on every node.
    remedy: >-
      Check the log of the device plugin that offers this resource. SR-IOV functions also need their networks in the
      annotation k8s.v1.cni.cncf.io/networks, which --pod-patch can set. If these are not RDMA NICs, give --fabric socket.
  kubernetes.dra-driver:
    means: >-
      The node cannot prepare the devices that the pod claimed, or none of them appeared in the pod. The exit status is
      4 if none appeared on any node.
    remedy: Check the DRA driver's pod on the node.
  kubernetes.exec:
    means: A pod cannot be reached, or the agent could not be copied into it.
    remedy: Check that `kubectl exec` reaches the node.
  kubernetes.forced:
    means: A pod was force-deleted, because the kubelet did not confirm its deletion in time.
    remedy: Check that pod's node. The agent exits by itself within 90 s, unless the node is stuck.
  kubernetes.image:
    means: The image cannot be pulled, or cannot run the agent. The exit status is 4.
    remedy: >-
      Check --image, --agent-image and --image-pull-secret. The image must match the node's architecture, and have glibc
      2.34 or newer.
  kubernetes.kubelet:
    means: A pod was scheduled, but the node's kubelet has not started it.
    remedy: Check the node's kubelet.
  kubernetes.left-out:
    means: >-
      Some nodes were not tested, for example because they are cordoned, tainted, busy or not Ready. The message gives
      the reason.
    remedy: Make those nodes available, or give --toleration, and run again.
  kubernetes.leftovers:
    means: Some of the run's objects still exist, or could not be checked. A finalizer may be blocking their deletion.
    remedy: Run `fabricgate cleanup --run ID` in the same namespace.
  kubernetes.namespace:
    means: The namespace does not exist. The exit status is 4.
    remedy: Create the namespace, or choose another with --namespace.
  kubernetes.no-claim:
    means: A pod's ResourceClaim could not be created. The exit status is 4.
    remedy: Check the controller that creates the claim template, and that nothing deletes or rejects the run's claims.
  kubernetes.no-device-class:
    means: A DeviceClass that the pods ask for is missing. The exit status is 4.
    remedy: Install the DRA driver's DeviceClass.
  kubernetes.no-devices:
    means: >-
      The nodes offer no fabric devices that a plugin knows, so the pods request none. It is a warning if the nodes
      offer other devices.
    remedy: Install the fabric's device plugin or DRA driver, or name its resource under `resources` in a recipe.
  kubernetes.no-kind:
    means: >-
      The cluster does not know a kind of object that the run needs, such as a ComputeDomain or a PodGroup. The exit
      status is 4. It is only a warning if the check can run without that object.
    remedy: Install the driver that defines this kind, or choose another check.
  kubernetes.node-unusable:
    means: A node that the run needs is cordoned, tainted, busy or not Ready.
    remedy: Make the node available, give --toleration, or leave it out.
  kubernetes.pod-died:
    means: A pod died during the run. The message gives the reason, such as OOMKilled or Evicted.
    remedy: See the namespace's events. If memory ran out, lower --max-bytes or raise the LimitRange's default.
  kubernetes.pod-failed:
    means: A pod ended, or was deleted, before the run could use it.
    remedy: See `kubectl describe node`, the namespace's LimitRange, and the container runtime's log.
  kubernetes.pod-limits:
    means: >-
      The pods have limits from a LimitRange, or less than one core for each rank. If that can explain why `run` was
      slow or out of memory, it exits 4, and no node is at fault. `localize` only warns of the limits.
    remedy: >-
      Set the limits with --pod-patch, as in --pod-patch '{spec: {containers: [{resources: {limits: {cpu: 32, memory:
      128Gi}}}]}}'. Allow at least one core for each rank.
  kubernetes.queued:
    means: The timeout expired while the pods waited in the queue of --gang. The exit status is 4.
    remedy: Check that the queue exists and has quota for all the pods at once, or raise --timeout.
  kubernetes.quota:
    means: A ResourceQuota rejected the run's objects. The exit status is 4.
    remedy: Ask for less with --pod-patch or --num-nodes, raise the ResourceQuota, or choose another --namespace.
  kubernetes.rbac:
    means: This user lacks a Kubernetes permission that the run needs. The exit status is 4.
    remedy: Grant this user the roles in share/fabricgate/kubernetes/rbac.yaml.
  kubernetes.sandbox:
    means: The node cannot set up the pod's network or mounts. If a host path is missing, the exit status is 4.
    remedy: Check the node's network plugin, and the recipe's annotations and host paths.
  kubernetes.sidecar:
    means: >-
      A sidecar of the pod exited twice, or did not become ready in the time that its plugin allows. Its node is blamed
      only if the pods on other nodes started. It is a warning if the sidecar was restarted and the ranks ran.
    remedy: Read the sidecar's last lines in the message. To change its image or command, use --pod-patch.
  kubernetes.start-timeout:
    means: A pod did not start in the time that --timeout allows.
    remedy: Raise --timeout, or pull the image beforehand.
  kubernetes.too-few-nodes:
    means: Fewer nodes can be used than the run needs.
    remedy: The other findings say why each node was left out. To test a single node, name it with --nodes.
  kubernetes.unhealthy-devices:
    means: >-
      Some of a node's devices are not allocatable: its allocatable count is below its capacity.
    remedy: See the log of the node's device plugin.
  kubernetes.unschedulable:
    means: >-
      A pod cannot be scheduled. The message quotes the scheduler. The exit status is 4 if a queue is holding the pods,
      or no scheduler responds.
    remedy: Run again once the node is idle, or use a --namespace that the queue does not manage.
  libfabric.no-provider:
    means: The node has the fabric's NICs, but libfabric does not load or does not offer their provider.
    remedy: Install the vendor's libfabric on the node or in its image. `fi_info` must list the provider.
  library.missing:
    means: >-
      A library that the engine loads, such as `libnccl.so.2` or `libfabric.so.1`, is missing or too old on this node.
      If the nodes' facts show no difference in it, none is blamed, and the exit status is 4.
    remedy: Install it on the node or in its image, or add its folder to LD_LIBRARY_PATH.
  link.counter-reset:
    means: >-
      A counter is lower than in the last reading, because it was cleared, it wrapped, or the driver was reloaded. That
      is no fault.
    remedy: Nothing.
  link.drops:
    means: A link dropped packets faster than its threshold allows. Congestion elsewhere can cause this.
    remedy: Check PFC and ECN on the NIC and its switch port, and the switch's drop counters.
    node-fault: true
  link.errors:
    means: >-
      A link's physical errors rose faster than their threshold allows. It is only a warning if the link also went down,
      because that causes such errors.
    remedy: Clean and reseat both ends of the cable, or replace it.
    node-fault: true
  link.flap:
    means: >-
      A link went down since the last reading. It is an error if that happened more often than the threshold allows.
    remedy: >-
      Check the switch's log for a reboot. If there was none, clean and reseat both ends of the cable, or replace it.
    node-fault: true
  link.history:
    means: A link's total of flaps or errors is far above that of its peers. The fault may have been repaired since.
    remedy: Use `fabricgate watch` to see whether the counter still rises. If it does, replace the cable.
  link.lost:
    means: A NIC that was up in an earlier reading is gone from the node. After a reboot, this is only a warning.
    remedy: See dmesg, then reboot the node or reseat the card. If you removed it on purpose, delete the state file.
    node-fault: true
  link.not-checked:
    means: Part of the links' health could not be read. mlxlink and the kernel's log need root.
    remedy: Nothing. Run the command as root to read more.
  link.pause:
    means: A link sent or received pause frames faster than its threshold allows. Congestion elsewhere can cause this.
    remedy: Check that ECN is on, and look for a slow receiver.
    node-fault: true
  link.retransmission:
    means: A NIC retransmitted faster than its threshold allows. The packets may have been lost anywhere on their way.
    remedy: Look for drops on the switches. If only this NIC is affected, check its cable.
    node-fault: true
  link.saturated:
    means: A counter has stopped at its maximum, so it shows no new errors. That is no fault.
    remedy: Clear the port's counters, for example with `perfquery -R`.
  link.slowed:
    means: A link runs at a lower rate than in an earlier reading.
    remedy: Check the cable and the switch port. If the lower rate is intended, delete the state file.
    node-fault: true
  localize.absent:
    means: >-
      A node did not take part, or was lost during the search, so it is undecided. It did not answer, or lacks the GPUs
      or fabric that the other nodes have.
    remedy: Fix that, then test the node with --from and this result.
  localize.all-fail:
    means: No pair of nodes completed the collective successfully, so no single node is at fault.
    remedy: Look for a cause that all the nodes share. Try `fabricgate run` on two of them.
  localize.all-slow:
    means: The nodes are all equally slow, and below the floor, so no single node is at fault.
    remedy: >-
      Check the floor, and what the nodes share: settings, firmware and switches.
  localize.dip:
    means: In one round of a soak, most pairs were slow or failed at once. No single node can cause that.
    remedy: Check the switches' logs, and look for other traffic at that time.
  localize.fabric:
    means: >-
      The fault is in the network above the leaf switches, or the healthy nodes fail or are slow when they all run
      together. It is a warning if the evidence is not conclusive.
    remedy: Check the switches that the finding names. If it names none, repeat the search with --topology.
  localize.groups:
    means: >-
      The healthy nodes form groups. Pairs pass within each group, but are slow or fail between groups, so the fault is in
      the network between them.
    remedy: >-
      Find the switch that each group shares, and check its uplinks and routing. Several pairs cross at once, so
      oversubscribed uplinks can look the same; with --topology, localize tests each uplink with one pair.
  localize.intermittent:
    means: >-
      During a soak, a node failed, was slow or lost its link from time to time, with two different healthy partners. It
      happened more often than noise in the fleet can explain.
    remedy: Drain the node, and check its cables and optics. Then test it again with --from.
  localize.leaf:
    means: >-
      Every node under one leaf switch fails, and no single rail explains it. Those nodes are undecided. It is a warning
      if the evidence is not conclusive.
    remedy: Check that switch, then test its nodes again with --from.
  localize.node:
    means: A node failed with two different healthy partners.
    remedy: Drain the node, and check the part that its ticket names. Then test it again with --from.
  localize.not-cleared:
    means: A search with --from did not show that an earlier fault or doubt is gone.
    remedy: >-
      Test it again with --from and this result. Leave out flags that change its settings, and add --soak if the message
      asks for one.
  localize.path:
    means: >-
      Two nodes pass with other partners, but fail with each other, so the fault is in the network between them. It is a
      warning if the search stopped before it could repeat the pair.
    remedy: Give --topology, or check the links between their switches.
  localize.rail:
    means: >-
      One rail is slow, under one leaf switch or everywhere, while the other rails are healthy. It is a warning if the
      evidence is not conclusive.
    remedy: Check that rail's switch and its cables.
  localize.relay-moved:
    means: The relay was lost, and another node took over. The trials that this cut off count against no node.
    remedy: Nothing, unless the first node is also reported as lost.
  localize.undecided:
    means: The evidence does not show whether a node is healthy or faulty.
    remedy: Run the test that the finding suggests.
  localize.unfinished:
    means: The result was saved while the search was still running, or is only the plan from --dry-run.
    remedy: If the search is no longer running, continue it with --from and this result.
  localize.uplink:
    means: >-
      Healthy nodes are slow through one switch's uplink, and everything else on their paths tested healthy. It is a
      warning if the evidence is not conclusive.
    remedy: Check that uplink's cables and ports.
  nccl.error:
    means: >-
      NCCL failed after it had initialised. The message quotes its last warning. No node is blamed, because healthy
      ranks get this error too.
    remedy: Read the first WARN in the rank's log, and check any NCCL_ALGO or NCCL_PROTO that is set.
  nccl.init:
    means: >-
      NCCL failed to initialise. The message quotes its last warning. The rank's node is blamed, unless most nodes
      failed or only rank 0 did, which suggests a wrong setting.
    remedy: >-
      Read the first WARN in the rank's log. Check that the node has the network that NCCL_NET names, and that its
      driver is new enough for this NCCL.
  nccl.unavailable:
    means: >-
      `libnccl.so.2`, or the library that a GPU plugin names instead, does not load.
    remedy: Put libnccl.so.2 on LD_LIBRARY_PATH, or run `fabricgate doctor` in the job's container.
  nccl.unrecognised-warning:
    means: >-
      NCCL's last warning in a process is not in the catalogue, so the message quotes it. It is an error if the job
      failed and nothing else explains that, and a warning if the log only ends early.
    remedy: Start from this line. Search NCCL's source and issues for its words.
  nic.count:
    means: A node has a different number of compute NICs than most of the nodes.
    remedy: Compare lspci on the nodes, or name the NICs to use with --nics.
  nic.few:
    means: >-
      A node with NVLink has under 50 Gb/s of network bandwidth for each GPU, which is unusually little. Neither the
      recipe nor a known platform says how much it should have.
    remedy: Check that the node and the job have all their NICs, and describe the node in the recipe's `expect`.
  nic.missing:
    means: A GPU has no compute NIC on its PCIe switch, although the other nodes have one there.
    remedy: Look for the missing NIC in lspci and dmesg, or name the NICs to use with --nics.
  nic.no-driver:
    means: A NIC's PCI function has no driver, or no RDMA device.
    remedy: >-
      Load the NIC's driver, and see dmesg. A container must be given the device. If this is not a compute NIC, list the
      compute NICs with --nics.
    node-fault: true
  nic.no-rail:
    means: >-
      No rail works on all nodes: each compute NIC is missing or unusable on at least one node. In `localize`, a node
      has no usable NIC on the rail under test.
    remedy: Repair the ports, or name usable ones with --nics.
  nic.none-near:
    means: A GPU has no compute NIC on its PCIe switch, although the node's other GPUs have one.
    remedy: If the node should have a NIC there, look for it in lspci and dmesg.
  nic.not-opened:
    means: >-
      NCCL could not open a compute NIC, or did not list it, and used only the other NICs. The node's facts, a similar
      host's log or NCCL_IB_HCA show that the NIC should be there.
    remedy: >-
      Run ibv_devinfo inside the job. Check the NIC's file in /dev/infiniband, that its port is active, and that
      NCCL_IB_HCA includes it.
  nic.other-fabric:
    means: A NIC named in --nics or the recipe does not belong to this fabric.
    remedy: Correct --nics or the recipe, or choose another --fabric.
  nic.setting:
    means: >-
      A NIC's setting differs from that of the other NICs. In `audit`, the DSCP or priority of NCCL's traffic on the NIC
      differs from the profile.
    remedy: Give every compute NIC the same settings. `fabricgate doctor --profile` prints the commands.
    node-fault: true
  nic.too-many:
    means: A node has more than 32 compute ports, and NCCL uses only the first 32.
    remedy: Test the ports in groups, naming each group with --nics.
  nic.unknown:
    means: A name in --nics or the recipe matches none of the node's NICs.
    remedy: Correct the name. `fabricgate detect` lists the node's NICs.
  node.cut-off:
    means: A lost node relayed messages for other nodes, so contact with them was lost too. They are not at fault.
    remedy: Run again without the lost node.
  node.lost:
    means: A node cannot be reached, closed its connection, or stopped responding. The message quotes the launcher.
    remedy: Check that the node is up and that the launcher can reach it.
  nodes.env:
    means: >-
      A variable that affects NCCL or libfabric differs between nodes. Variables that name a node's own devices are
      allowed to differ.
    remedy: >-
      Give every rank the same value: ranks that disagree can hang.
  nodes.firmware:
    means: NIC firmware differs between nodes.
    remedy: Install the same firmware on all NICs of the same model.
  nodes.mtu:
    means: >-
      A compute NIC's MTU differs from that of the same rail on most other nodes. It is only a warning where the
      difference is harmless, or if there is no majority.
    remedy: Give all compute NICs and their switch ports the same MTU.
  nodes.rate:
    means: The compute NICs' rate differs between nodes. It is an error for a node that is slower than the majority.
    remedy: Check the slower nodes' cables and switch ports.
  nodes.version:
    means: The version of the kernel, a driver or NCCL differs between nodes.
    remedy: Give all the nodes the same image and drivers.
  output.unwritable:
    means: A file or a folder cannot be written, or another fabricgate command is using the --out folder.
    remedy: Choose a folder that you have permission to write to, on a disk with free space.
  path.dead:
    means: No data got through between two NICs, though both of their ranks were running.
    remedy: Check the routes, MTU, firewall rules and switch ports between the two ends.
  path.slow:
    means: >-
      Some paths between NICs were much slower than the rest. It is an error if the check misses its floor. Paths under a
      tenth of the usual speed are an error too, unless the check meets a floor.
    remedy: Look for a link or a switch that these paths share and the others do not.
  pcie.acs:
    means: >-
      ACS on a PCIe switch port above a GPU or an RDMA NIC sends peer-to-peer traffic through the CPU. ACS on a root
      port is reported only for information.
    remedy: >-
      Turn ACS off in the firmware. If this host runs virtual machines, it needs ACS: enable ATS on its NICs instead.
  pcie.iommu:
    means: >-
      The IOMMU translates addresses for the job's GPUs or NICs, which can slow or break GPUDirect. In a virtual machine
      or on Arm, this is often intended, and is reported only for information.
    remedy: Boot with iommu=pt, unless the platform's guide requires address translation.
  pcie.link:
    means: >-
      A PCIe link trained to a lower speed or width than the device and its slot support. It is an error if that slows a
      NIC's ports, and otherwise a warning. For GPUs and PCIe switches, only the width is checked. In a virtual machine,
      and for GPUs on Arm, a link is compared only with those of identical devices.
    remedy: Reseat the card and its riser, and check the slot's settings in the firmware.
    node-fault: true
  pcie.narrowed:
    means: A PCIe link has fewer lanes than in an earlier reading. It is an error for a NIC, and a warning for a GPU.
    remedy: Reseat the card.
    node-fault: true
  pcie.slot:
    means: A NIC's PCIe slot is too slow for its ports, and slower than the slots of identical cards.
    remedy: Move the card to a faster slot, or check the slot's bifurcation in the firmware.
  pcie.vf-far:
    means: A VF is on another NUMA node than the job's GPUs, or an identical NIC is nearer to them.
    remedy: Give the job a VF of the NIC nearest its GPU, for example by defining one resource pool for each NIC.
  plugin.failed:
    means: >-
      A plugin failed to load or to answer a call, and it was the selected plugin or might have been. The exit status is
      4.
    remedy: Run `fabricgate plugins check` on the plugin's file, then fix or remove it.
  plugin.manifest:
    means: A plugin declares a resource whose manifest is not a Kubernetes object in JSON.
    remedy: Correct the resource's manifest in the plugin's description.
  plugin.skipped:
    means: >-
      A plugin or a plugin folder was skipped, and the command continued without it. It failed to load or to answer a
      call, is not safe to load, or has the same name as another plugin.
    remedy: Fix the problem that the message names. `fabricgate plugins check` tests a plugin's file.
  port.device-node-denied:
    means: This process has no permission to open a port's `uverbs` device node.
    remedy: >-
      Allow reading and writing /dev/infiniband/uverbs*. A container must be given the device; a mount is not enough.
  port.down:
    means: >-
      A compute port, or one of its planes, is not up, or went down during the run. For a bond's member that `watch` or
      `preflight` has never seen up, it is a warning.
    remedy: Check its cable and its switch port. If this is not a compute NIC, list the compute NICs with --nics.
    node-fault: true
  port.link-local-gid:
    means: A port's only RoCE v2 GID is link-local, and cannot be routed.
    remedy: Give the port's interface an IP address, unless all the nodes share one Ethernet segment.
  port.no-address:
    means: An interface has no IP address, or only the loopback interface is up with one.
    remedy: Check the node's interfaces with `ip address`.
    node-fault: true
  port.no-device-node:
    means: A port has no `uverbs` device node in /dev/infiniband.
    remedy: Load ib_uverbs. In a container, request the fabric's resource, or pass in /dev/infiniband.
    node-fault: true
  port.no-gid:
    means: A RoCE port has no v2 GID.
    remedy: Give its interface an IP address, in the network namespace where the job runs.
    node-fault: true
  port.not-offered:
    means: An RDMA device appears in sysfs, but libibverbs does not list it.
    remedy: Install the NIC's libibverbs provider, in a version that matches the kernel's driver.
  port.slow:
    means: A compute port, or one of its planes, runs slower than others of the same model on that node.
    remedy: >-
      Reseat or replace its cable, and check the switch port's speed. If this is not a compute NIC, list the compute
      NICs with --nics.
    node-fault: true
  port.software:
    means: The port is Soft-RoCE, so its speed does not reflect RDMA hardware.
    remedy: Use Soft-RoCE only to rehearse a set-up, not for a fabric's acceptance test.
  port.uncabled:
    means: >-
      A port is down on a card that has another usable port, and the same port is down on every card of this model. It
      is assumed to have no cable, and is left out of the line rate.
    remedy: >-
      If there should be a cable, check it and the switch port, and state the node's rate in the recipe's `expect`.
  port.untrained:
    means: An InfiniBand card rated at 100 Gb/s or more runs at 10 Gb/s, the rate of a link that failed to train.
    remedy: Reseat or replace its cable, and check the switch port's speed.
    node-fault: true
  preflight.booting:
    means: A check failed within 3 minutes of a boot, when links may still be coming up. The verdict is inconclusive.
    remedy: Wait for the next health check.
  preflight.budget:
    means: >-
      `preflight` ran out of time, so it gives no verdict.
    remedy: Run `fabricgate doctor` to see what is slow, or raise --budget.
  preflight.gpus-unchecked:
    means: >-
      The GPU runtime did not load or did not answer in time, the GPUs are partitioned, or a tool that shows their
      fabric gave no answer. The verdict is inconclusive, unless there is another fault.
    remedy: Turn on the driver's persistence mode, or raise --budget. To check only the network, use --engine host.
  preflight.no-traffic:
    means: The all-reduce of --through-nics did not run. If the GPUs' use is unknown, the verdict is inconclusive.
    remedy: Nothing. For NVIDIA's GPUs, nvidia-smi must be on PATH.
  preflight.timed-out:
    means: A tool or a library did not answer within its share of the budget, so only its facts are missing.
    remedy: Run the tool by hand to see whether it hangs, or raise --budget.
  process.cores:
    means: The ranks are confined to fewer cores than there are ranks.
    remedy: >-
      Allow at least one core for each rank, and preferably two: see --cpus-per-task, --bind-to or taskset.
  process.memlock:
    means: >-
      A rank's locked-memory limit is too low for RDMA, and the rank lacks CAP_IPC_LOCK. It is an error under 64 MiB,
      and a warning under 1 GiB.
    remedy: >-
      Remove the limit: use `ulimit -l unlimited`, Docker's --ulimit memlock=-1, or IPC_LOCK for a pod.
  process.shm:
    means: Under 256 MiB is free in /dev/shm, where NCCL may keep each rank's buffers.
    remedy: >-
      Give /dev/shm 1 GiB or more: use Docker's --shm-size, or for a pod an emptyDir with `medium: Memory`.
  rails.isolated:
    means: >-
      With --cross-rail or --through-nics, no traffic flowed between rails. Many fabrics are built that way, so no node is
      blamed, and the check is inconclusive.
    remedy: >-
      If the rails are isolated by design, leave out --cross-rail. Otherwise check the routes between the rails' subnets,
      and the spine switches.
  rails.not-crossed:
    means: >-
      With --cross-rail, NCCL's log shows that the traffic stayed on its rails, so the paths between rails were not
      tested. The check is inconclusive.
    remedy: >-
      Do not set NCCL_PXN_DISABLE=0 or NCCL_CROSS_NIC=0 with --env, and give each node at least two GPUs that are nearest
      to different NICs.
  rails.single:
    means: The job uses only one rail or one host, so --cross-rail has no path between rails to test.
    remedy: Leave out --cross-rail, or run on at least two nodes that each use several NICs.
  rank.died:
    means: A rank's process ended without a result.
    remedy: Read the end of that rank's log, and check dmesg on its node for an out-of-memory kill or an Xid error.
  rank.failed:
    means: A rank hit an unexpected error, or received a malformed message from its agent.
    remedy: Read the message and that rank's log.
  rank.hang:
    means: >-
      Initialisation or an all-reduce made no progress for --hang-timeout. The rank that reports this may be healthy,
      and only waiting for another.
    remedy: >-
      Look for a rank that went silent, and for the earliest WARN in the ranks' logs. If there is neither, check routes,
      MTU and firewalls between the nodes.
  rank.peer-lost:
    means: Another rank exited, or the connection to it failed. The rank that reports this may be healthy.
    remedy: If the other rank reports no failure of its own, check the route and any firewall between the two.
  rank.stopped:
    means: The run was stopped before this rank finished. This does not indicate a fault on its node.
    remedy: See the finding that says why the run ended.
  rank.sweep:
    means: The range of buffer sizes has no size that is a whole number of 4-byte floats.
    remedy: Give a --min-bytes that is a multiple of 4, and no larger than --max-bytes.
  recipe.base-missing:
    means: The recipe's `base` is not in the recipe's folder, so its checks and floors are not applied.
    remedy: Put the base in the recipe's folder, or use the output of `aicr recipe`.
  recipe.fabric-replaced:
    means: >-
      --fabric or AICR_NCCL_FABRIC overrides the fabric that the recipe names. The verdict says nothing about the
      recipe's fabric.
    remedy: To test the recipe's fabric, leave out --fabric and unset AICR_NCCL_FABRIC.
  recipe.mixin-missing:
    means: One of the recipe's `mixins` was not found, so its checks and floors are not applied.
    remedy: Put the mixin in the recipe's folder, or use the output of `aicr recipe`.
  recipe.not-followed:
    means: >-
      The log shows different sizes, NICs or settings than the recipe asks for, so the run is inconclusive. In `render`,
      the workload cannot be limited to the NICs that were named. It also says when a required feature was not checked.
    remedy: Run the benchmark again with the recipe's settings.
  recipe.not-ours:
    means: The recipe has checks or constraints that fabricgate leaves to other validators.
    remedy: Nothing.
  recipe.not-used:
    means: >-
      Part of the recipe is not used: its `nccl-benchmark-*` settings, which apply only to AICR's own benchmark, or a
      floor for a collective that --collective replaced.
    remedy: Nothing.
  recipe.placement-unused:
    means: The recipe's `nodeSelection` applies only on Kubernetes, and was not followed.
    remedy: Choose the nodes with --nodes.
  recipe.unknown-key:
    means: The recipe has keys that are not known, and have no effect.
    remedy: If a key is meant for fabricgate, check its spelling in docs/reference/recipes.md.
  recipe.unlisted-check:
    means: A check has a constraint, but is not listed under `checks`. It is checked anyway.
    remedy: List it under `checks`, or remove the constraint.
  render.agent-image:
    means: The rendered Job takes its agent from an image that you must supply, built for the nodes' architecture.
    remedy: >-
      Push the agent image from scripts/package, which has both architectures, to your registry and give --agent-image.
      Or build the Containerfile for the nodes' architecture, and put that image on the nodes.
  render.device-count:
    means: >-
      Each rendered pod asks for the plugin's default number of devices, or for the number of NICs that is expected. Or
      --devices-per-node was given for pods that get their NICs in another way.
    remedy: If the nodes have a different number, give --devices-per-node.
  render.no-sshd:
    means: The image has no sshd, so the workers download it as they start.
    remedy: To avoid the download, give an --image that has sshd, or use --as job.
  render.own-image:
    means: The image might not have the programs that the workload runs.
    remedy: >-
      Give an --image that has these programs. If mpirun or the benchmark is at another path, give --mpirun or
      --benchmark.
  run.incomplete:
    means: The benchmark's output stops before the end of its table.
    remedy: Check whether the output is truncated, or the benchmark was killed or hung.
  run.independent:
    means: Each host ran alone, so nothing crossed the network. The benchmark was probably built without MPI.
    remedy: Rebuild nccl-tests with `make clean && make MPI=1`. If you intended separate runs, give each its own file.
  run.interrupted:
    means: A signal ended the run before it finished, so it is inconclusive.
    remedy: Run it again.
  run.one-host:
    means: >-
      The check tests the links between hosts, but ran on only one. It is also reported if a Slurm job has several
      nodes, and only this machine was tested.
    remedy: >-
      Use two nodes or more, for example with --launcher slurm. For one node, use --check nccl-all-reduce-bw, or
      --through-nics to test its NICs.
  run.one-rank:
    means: The run has only one rank, so an all-reduce transfers no data.
    remedy: Use more GPUs or nodes. If you run nccl-tests on several nodes, build it with MPI=1.
  run.plan-only:
    means: The result is from `run --dry-run`, so nothing was measured.
    remedy: Run it without --dry-run.
  run.split:
    means: The ranks ran as several separate groups, each with its own all-reduce.
    remedy: Unset NCCL_TESTS_SPLIT to run them as one group.
  run.strict:
    means: A node was left out, and --strict was given. The other nodes were still tested.
    remedy: The other findings say why each node was left out. Make it available, or select nodes without it.
  run.through-nics:
    means: One node ran alone, with its ranks sending through its own NICs. The message says what that leaves untested.
    remedy: To test the paths between nodes, run on two nodes or more.
  run.timeout:
    means: The run, or one round of `localize`, did not finish before its timeout.
    remedy: >-
      If the run was only slow, raise --timeout or --round-timeout. Otherwise check the links, and each rank's last log
      lines.
  run.unknown-collective:
    means: The table does not name its collective, and a check accepts only its own.
    remedy: Give the whole output of a release of nccl-tests that prints "Collective test starting".
  run.unknown-ranks:
    means: >-
      A plugin's benchmark does not say how many ranks ran, so busbw is only known to be 1 to 2 times algbw. If the
      floor is in that range, the run is inconclusive.
    remedy: Give the number of ranks with --ranks-per-node.
  setup.agent:
    means: >-
      The agent was copied to a node, but the node cannot run it. Its glibc is too old, it lacks a library or a basic
      tool, or its CPU is of another kind. The exit status is 4, and no node is at fault.
    remedy: >-
      Use a packaged fabricgate, whose agent needs only glibc 2.28. On Slurm, you can also give a newer system with
      --image. The nodes need sh, dd and mktemp.
  setup.gpu-choice:
    means: The nodes have GPUs of several vendors, and one job can use only one vendor's. No node is at fault.
    remedy: Choose with --gpu-vendor, or with `gpu-vendor` in a recipe.
  setup.gpu-vendor:
    means: >-
      Some nodes have GPUs of a vendor that no plugin knows, or not of the vendor that was asked for. No node is at
      fault.
    remedy: >-
      Install that vendor's GPU plugin, use --engine host to test the network without the GPUs, or leave those nodes
      out.
  setup.listen:
    means: An agent could not listen on its port, was not given a valid secret, or got no connection from fabricgate.
    remedy: Check that the port is free, and that the nodes can reach each other over TCP.
  setup.meet:
    means: >-
      The agent's `meet` mode was started outside a Job from `fabricgate render`, or the Job is invalid or from a newer
      fabricgate.
    remedy: Render the Job again, with an --agent-image of the same release.
  setup.no-agent:
    means: There is no agent for a node's architecture.
    remedy: Build it with `scripts/build-agent ARCH`, or install a package that includes it.
  setup.no-nccl-engine:
    means: An agent of an older release was built without the nccl engine.
    remedy: Use this release's agent, which always includes the nccl engine.
  setup.old-agent:
    means: The agent on a node is from an earlier release, which runs only all-reduce.
    remedy: Use an --agent-image of the same release as fabricgate.
  setup.program:
    means: A program that fabricgate runs, such as ssh, srun or kubectl, cannot be started.
    remedy: >-
      Check that the program is installed and on PATH, and that the limits on processes and open files are high enough.
  setup.random:
    means: The kernel gave no random bytes.
    remedy: Check that no seccomp filter blocks getrandom.
  setup.reference:
    means: The installed reference figures are damaged, or from a newer fabricgate.
    remedy: Correct the line that the message names, or reinstall fabricgate.
  setup.temp-folder:
    means: A node has no temporary folder that can hold and run the agent. The exit status is 4; no node is at fault.
    remedy: Free 4 MB in /tmp on those nodes, or set TMPDIR there to a writable folder that is not mounted noexec.
  size.missing:
    means: >-
      The table has no complete row for the gated size. For a plugin's benchmark, any missing or unreadable row counts.
    remedy: Give the complete output. Set NCCL_DEBUG_FILE, so that NCCL's log lines do not break up the table's rows.
  size.reduced:
    means: >-
      The run stopped short of the largest size that was requested, because there was not enough memory, or because one
      operation at the next size would have taken more than 330 s.
    remedy: Compare this result only with figures for the size that it reached.
  slurm.container:
    means: Pyxis could not import the image or start its container. The exit status is 4, and no node is at fault.
    remedy: >-
      Check the image's name, enroot's credentials and free space, and that each host path exists on the nodes. To run
      without a container, give --image none.
  slurm.no-allocation:
    means: Slurm refused the allocation, or the job was still queued at the timeout. The exit status is 4.
    remedy: >-
      Check the nodes, partition, account and reservation, and `sinfo -R`. If the nodes are only busy, raise --timeout.
  slurm.no-step:
    means: srun started no agent. The exit status is 4.
    remedy: Check that the job is still running and its nodes are up. Check --image and --srun-arg, if you gave them.
  snapshot.limits:
    means: >-
      An AICR snapshot describes the NICs of only one hardware group. It does not show port states, rates, GIDs or
      device nodes.
    remedy: To check ports and device nodes, run `fabricgate detect` on a node.
  snapshot.silent:
    means: The snapshot does not show enough to identify the fabric, so the result is inconclusive.
    remedy: Run `fabricgate detect` on a node, or `fabricgate run --launcher kubernetes`.
  speed.above-bound:
    means: >-
      busbw is higher than any algorithm can reach on these NICs, or above twice the GPUs' NVLink rate. The traffic may
      have taken another path, so the run is inconclusive.
    remedy: >-
      Check the NICs' rates and the rank count, and that the hosts are separate machines. Run with NCCL_MNNVL_ENABLE=0.
  speed.above-line-rate:
    means: >-
      busbw is above the line rate, because NCCL added up or shared the data within each host or switch. The figure
      overstates the network.
    remedy: Set NCCL_ALGO=Ring to measure the network itself.
  speed.below-floor:
    means: busbw at the gated size is below the floor. The report shows where the floor came from.
    remedy: >-
      Run `fabricgate doctor` to check each port's rate and that GPUDirect is on. Then look for a slow node with
      `fabricgate localize`.
    node-fault: true
  speed.below-own-minimum:
    means: The benchmark reported a failure, because its mean busbw is below NCCL_TESTS_MIN_BW.
    remedy: Unset NCCL_TESTS_MIN_BW, and set a floor instead. The mean over all sizes is always far below the peak.
  speed.collapse:
    means: busbw fell by half or more as the size grew. On a healthy fabric it rises with the size, and then stays level.
    remedy: Look for congestion, pause frames or retransmissions in the NICs' and switches' counters.
  speed.cpu-bound:
    means: >-
      The host engine's threads were busy nearly all the time, so the CPU set the figure and the network may be faster. A
      figure below the floor is then inconclusive, not a failure.
    remedy: Give the ranks more cores, stop other work on the node, or raise --lanes.
  speed.far-below-hardware:
    means: busbw meets the recipe's floor, but is under half of the floor derived from the hardware.
    remedy: >-
      Check each port's rate and that GPUDirect is on, then look for a slow node with `fabricgate localize`. If that is
      all these nodes can do, set waive-derived-floor in the recipe.
  speed.not-judged:
    means: >-
      There is no floor to compare the speed with. This makes a `run` of NCCL or of a plugin's benchmark inconclusive,
      but `analyze` and the host engine can still pass.
    remedy: >-
      Set a floor with --min-busbw, a recipe or a baseline. If the line rate is not known, state it in the recipe's
      `expect`.
  speed.two-hosts:
    means: >-
      With only two hosts, NCCL may add up the data within each host first, so busbw can be nearly twice what the
      network carried.
    remedy: Set NCCL_ALGO=Ring to measure the network itself.
  ssh.host-key-changed:
    means: >-
      The key of a node or a jump host differs from the one in known_hosts. The exit status is 4, and no node is at
      fault.
    remedy: >-
      Find out why it changed. If the host was reinstalled, remove the old key with `ssh-keygen -R HOST`, and add the
      new one.
  ssh.host-key-unknown:
    means: The key of a node or a jump host is not in known_hosts. The exit status is 4, and no node is at fault.
    remedy: >-
      Add the keys to known_hosts. To trust each key at first sight, set `StrictHostKeyChecking accept-new` for these
      hosts in ~/.ssh/config.
  ssh.jump-host:
    means: >-
      The jump host or proxy cannot be reached, refuses the login or the forwarding, or keeps dropping connections. The
      exit status is 4, and no node is at fault.
    remedy: Check that plain ssh logs in to the jump host, and through it to one node, without a prompt.
  ssh.login:
    means: A node's sshd answered, but refused the login. The exit status is 4, and no node is at fault.
    remedy: >-
      Check the user name and the key, so that `ssh -o BatchMode=yes HOST true` succeeds. If the nodes admit only the
      owners of Slurm jobs, use --launcher slurm.
  ssh.option:
    means: ssh rejects an option or its configuration file. The exit status is 4, and no node is at fault.
    remedy: Correct --ssh-command, or the line of the ssh configuration that the message names.
  table.impossible:
    means: >-
      A row's time and bandwidths contradict each other, so the table cannot be trusted and the run is inconclusive.
    remedy: >-
      Give the benchmark's output unedited. Set NCCL_DEBUG_FILE, so that NCCL's log lines do not break up the rows.
  table.zero:
    means: busbw at the gated size is 0 GB/s, so the run is inconclusive.
    remedy: Run larger sizes, such as up to 8G. If the size is already large, the network has all but stopped.
  topo.data-direct:
    means: >-
      Data Direct functions are listed as NICs. A NIC reaches its GPU through its Data Direct function, so the distance
      to its main function does not matter.
    remedy: Nothing.
  topo.flat:
    means: >-
      A virtual machine shows no PCIe switch above any GPU, so the real distances between GPUs and NICs are unknown.
    remedy: Set NCCL_TOPO_FILE to the cloud provider's topology file, and read that file with --from.
  topo.no-gdr:
    means: NCCL's topology file shows no GPUDirect support on some devices, so no NCCL_NET_GDR_LEVEL can turn it on.
    remedy: Check nvidia-peermem or DMA-BUF on that node.
  topo.no-pairs:
    means: The topology has no GPU or no NIC, so there is no GPU-to-NIC path to show.
    remedy: If some of the other PCI functions are GPUs or NICs, name them with --gpus and --nics.
  topo.several-hosts:
    means: The file covers several hosts, and only the first is shown.
    remedy: Run `fabricgate topo` on each of the other hosts.
  topo.unplaced:
    means: The PCIe tree does not show some devices, so their paths are not known.
    remedy: Run `fabricgate topo` on the node itself, or give a file with the whole PCIe tree.
  topology.other-nodes:
    means: The switch topology has nodes that are not under test.
    remedy: Add them to the node list if they should be tested.
  transport.fallback:
    means: Sockets carried a connection that the fabric should have carried.
    remedy: >-
      Check that the job has the RDMA devices and their libraries, and that NCCL_IB_HCA and FI_PROVIDER match them.
      Setting NCCL_NET turns a fallback into an error that names its cause.
  transport.mismatch:
    means: A connection used a different transport from the one that was requested.
    remedy: Check which fabric the nodes have, and the job's NCCL settings.
  transport.not-shown:
    means: No fabric was named, and the logs do not rule out a fallback to sockets.
    remedy: >-
      Run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH,TUNING,NVLS
      NCCL_DEBUG_FILE=DIR/nccl.%h.%p.log on two hosts or more, and keep every rank's file.
  transport.plugin-unused:
    means: NCCL_NET_PLUGIN asks for a network plugin, but NCCL used one of its built-in networks.
    remedy: >-
      Put the plugin's library on LD_LIBRARY_PATH inside the job, and check that NCCL_NET names no other network. If the
      plugin is not wanted, set NCCL_NET_PLUGIN=none.
  transport.unproven:
    means: >-
      The logs do not show enough to prove that the fabric was used, so the run is inconclusive. The message says what
      is missing.
    remedy: >-
      Run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH,TUNING,NVLS
      NCCL_DEBUG_FILE=DIR/nccl.%h.%p.log on two hosts or more, and keep every rank's file.
  transport.wrong-nic:
    means: The host engine did not use the intended NICs.
    remedy: Check the NICs' addresses, and the routes between them.
  verbs.unavailable:
    means: libibverbs cannot be loaded or does not work, so no RDMA port can be used.
    remedy: Install libibverbs and its providers (rdma-core) on the node or in its image.
  watch.first-reading:
    means: There was no state file, so only the links' present state was judged.
    remedy: Nothing.
  watch.no-links:
    means: The node shows no compute NIC and no network interface, so the verdict is inconclusive.
    remedy: In a container, use the host's network. Name the NICs with --nics if detection does not find them.
  watch.other-node:
    means: The state file was written on another node, so this reading was not compared with it.
    remedy: Give each node a state file of its own.
  watch.rebooted:
    means: The node has rebooted since the last reading, so this one was not compared with it. That is no fault.
    remedy: Nothing.
  watch.state:
    means: The state file cannot be read or locked, so only the links' present state was judged.
    remedy: Give --state a file in a local folder that this user may write to.
  watch.state-replaced:
    means: The state file is damaged, or is from a newer release. It was renamed, and a new one was started.
    remedy: Delete the renamed file if you do not need it.
