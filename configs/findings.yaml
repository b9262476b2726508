# What each finding of the core and the SDK means, for `fabricgate explain`. A plugin's own are in findings/, and those
# of known log lines in diagnoses.yaml. After a change, run scripts/write-findings-page.
version: 1
findings:
  audit.nothing:
    means: >-
      A file holds nothing to check, as when a failed login was saved in place of a configuration. The audit is
      inconclusive.
    remedy: Give switch configurations, LLDP output, a cable plan or doctor's JSON, and nothing else.
  baseline.changed:
    means: The set-up differs from the baseline's. The message lists how.
    remedy: If the change is meant to stay, capture a new baseline.
  baseline.few-runs:
    means: The baseline comes from fewer than three runs, so its spread is mostly a guess.
    remedy: Capture it again from more runs.
  baseline.mismatch:
    means: >-
      The baseline is of another fabric or shape, or lacks the size that `localize` measures. It exits 4, and `run` does
      so before it measures.
    remedy: Use a baseline of the same fabric and shape, or capture one.
  baseline.refused:
    means: >-
      The runs cannot become a baseline. One failed, has no proven transport, differs in shape or reached only half of
      another's speed.
    remedy: Give only healthy runs of one fabric and shape.
  baseline.regression:
    means: >-
      At some size, busbw is below the baseline's median less its spread, or below half the median. Under 1 GB/s, where
      tables round too much, the time is compared.
    remedy: Undo what changed since the baseline, or test the nodes in pairs.
  baseline.size-missing:
    means: The baseline lacks the run's largest size, so the run is inconclusive.
    remedy: Run the sizes that the baseline has.
  benchmark.failed:
    means: >-
      A plugin's own benchmark did not start, or did not exit with 0. It blames no node, as the install may be at fault.
    remedy: Check that the program and its libraries are installed, and run it there by hand.
  check.not-in-input:
    means: >-
      A check was asked for, and the input holds no run of it; or a benchmark's table may be of another program, or of
      a run across servers.
    remedy: Add the log of such a run.
  cleanup.incomplete:
    means: The run's Slurm job may still hold its nodes.
    remedy: Run the `scancel` command that the finding gives.
  cleanup.kept:
    means: >-
      `cleanup` left a run alone, since it may be live.
    remedy: If it is not, give --run with its id.
  cleanup.removed:
    means: >-
      `cleanup` removed the objects of a run.
    remedy: Nothing.
  cleanup.would-remove:
    means: >-
      `cleanup --dry-run` found a run to remove.
    remedy: Run it again without --dry-run.
  conformance.call-failed:
    means: A call into the plugin refused, or gave a wrong reply.
    remedy: Correct the call that the message names. `plugins check --in-process` shows what it prints.
  conformance.claims-output:
    means: The plugin's `read_output` takes empty text or an NCCL log for its own benchmark's.
    remedy: Return no table for text that is not the benchmark's.
  conformance.crash:
    means: The plugin crashed, in the call that the message names.
    remedy: Run `plugins check --in-process FILE` under a debugger.
  conformance.description:
    means: The plugin's description lacks a field, or has one that is not well formed.
    remedy: Correct what `describe` returns.
  conformance.exit:
    means: The plugin ended the process, in the call that the message names.
    remedy: Return an error in place of exiting.
  conformance.hang:
    means: A call into the plugin outlasted --timeout.
    remedy: Run `plugins check --in-process FILE` under a debugger.
  conformance.load:
    means: The file does not load as a plugin, or needs a newer ABI.
    remedy: Mend what the message names, and check it again.
  conformance.matches-empty-node:
    means: The plugin finds its fabric on a node with no devices.
    remedy: Have `detect` answer `found` only for the fabric's own devices.
  conformance.passes-empty:
    means: The plugin claims its fabric on empty evidence, or passes a table that has no NCCL log.
    remedy: Have `assess` answer `proven` or `carried` only on what the evidence shows.
  conformance.passes-other:
    means: The plugin takes a run over another transport for its own.
    remedy: Narrow its carriers, banners and `assess` to its own fabric.
  conformance.sample-log:
    means: One of the plugin's sample logs is not judged as the sample expects.
    remedy: Correct the plugin, or the sample.
  conformance.sample-node:
    means: One of the plugin's sample nodes is not detected as the sample expects.
    remedy: Correct `detect`, or the sample.
  conformance.symbols:
    means: The file does not export `fabricgate_plugin_entry`, or exports more than that.
    remedy: Build it with `fabricgate_add_plugin()`, or with the flags from pkg-config.
  conformance.unknown-field:
    means: A reply has a field that this release does not know, and would pass over.
    remedy: Check its spelling against the plugin reference.
  conformance.unknown-id:
    means: >-
      The plugin returns a finding id that neither its findings file, its diagnoses nor the core defines. It is only a
      warning if no test triggered the finding, and the plugin's code just contains a string very like a defined id.
    remedy: Correct the id, or add it to the plugin's findings file.
  conformance.unstable:
    means: A call gave two different answers to one request.
    remedy: Make the answer depend on the request alone.
  conformance.workload:
    means: >-
      The plugin's workload sets a variable with a bad name or does not render, or its benchmark gives no command on any
      sample node.
    remedy: Correct the call that the message names.
  counters.congestion:
    means: A NIC's congestion counters rose during the run. That is congestion control at work.
    remedy: Look further only if the run was slow.
  counters.drop:
    means: A NIC counted dropped packets during the run. They were lost somewhere on its path, not always at the NIC.
    remedy: Check its cable, the switches' error counters, and on RoCE that PFC and ECN cover this traffic.
  counters.idle-nic:
    means: A NIC sent under 1% of its node's usual. This is checked only with every GPU in the job, from 64 MiB up.
    remedy: Check NCCL_IB_HCA, and with `topo` that it is some GPU's nearest NIC.
  counters.link-flap:
    means: A NIC's link went down during the run.
    remedy: Reseat or replace its cable and optics.
  counters.lopsided:
    means: A NIC sent under a third of its node's usual. This is checked only with every GPU in the job, from 64 MiB up.
    remedy: Check NCCL_IB_HCA, and with `topo` that it is some GPU's nearest NIC.
  counters.no-traffic:
    means: >-
      A host's compute NICs together sent under half of what the all-reduce must have sent. The traffic took another
      path than the log says, so the transport is disproven.
    remedy: The traffic took another path than the log says. Check NCCL_NET, the network plugin and --nics.
  counters.not-checked:
    means: A NIC has no counter that is known to count RDMA traffic, or it was reset or is stuck at its limit.
    remedy: The proof rests on the logs alone.
  counters.pause:
    means: A NIC's pause counters rose during the run. That is flow control at work.
    remedy: Look further only if the run was slow.
  counters.retransmission:
    means: A NIC counted retransmissions during the run. Packets were lost somewhere on its path, not always at the NIC.
    remedy: Check its cable, the switches' error counters, and on RoCE that PFC and ECN cover this traffic.
  data.unchecked:
    means: The run did not check its values, so it cannot pass.
    remedy: Turn the benchmark's check on, as with `-c 1`.
  data.wrong:
    means: The all-reduce gave wrong sums.
    remedy: Do not use these nodes. Look for Xid, ECC and PCIe errors, and find the node with `localize`.
  doctor.not-checked:
    means: Some checks could not be made. ACS needs root, and a captured tree shows no process and no CUDA driver.
    remedy: Run `fabricgate doctor` on the node as root, and in the job's own container.
  env.hca-extra:
    means: NCCL_IB_HCA also matches an active port that is no compute NIC.
    remedy: Narrow it to the compute NICs.
  env.hca-none:
    means: NCCL_IB_HCA matches no compute NIC. It is an error, or a warning on a node with no GPU.
    remedy: Unset it, or set it to the compute NICs.
  env.hca-partial:
    means: NCCL_IB_HCA leaves a compute NIC out. It is an error if other nodes use all of theirs.
    remedy: If that is not meant, add the NIC.
  env.level-ignored:
    means: NCCL_NET_GDR_LEVEL or NCCL_P2P_LEVEL is no name in capitals, so NCCL ignores it.
    remedy: Write a name such as PXB.
  env.level-number:
    means: NCCL_NET_GDR_LEVEL or NCCL_P2P_LEVEL is a number, on another scale than the distances in NCCL's log.
    remedy: Write the name of the level that was meant.
  env.overridden:
    means: >-
      The ranks do not get a setting of the site's or the user's, because the check needs another value. It is a warning
      if the site's own jobs may then miss the fabric.
    remedy: To test the site with that setting, use --check nccl-all-reduce-bw. `run --dry-run` shows every variable.
  env.socket-ifname:
    means: NCCL_SOCKET_IFNAME matches no interface that is up with an address, so NCCL cannot start.
    remedy: Compare it with `ip address` in the job.
  env.topo-file:
    means: >-
      A virtual machine shows no NIC beside any GPU, and NCCL is given no topology file, so it may not use GPUDirect.
    remedy: Give the job the cloud's topology file, and name it in NCCL_TOPO_FILE.
  evidence.no-table:
    means: The input has no table of results, so neither speed nor correctness was measured.
    remedy: Add the output of all_reduce_perf, or measure with `run`.
  evidence.other-job:
    means: The input also has NCCL lines from processes that are no rank of this run. They were not judged.
    remedy: Give each job's log its own file.
  expect.excused:
    means: A node has less than its platform or the recipe says, and something that the user chose excuses that.
    remedy: Leave that choice out to hold the node to its whole shape.
  expect.gpu-model:
    means: A node's GPUs are not of the model that the recipe or its platform says.
    remedy: Check that these are the nodes, and the recipe, that you meant.
  expect.gpus:
    means: A node has fewer GPUs, or offers a job fewer, than the recipe or its platform says.
    remedy: >-
      Compare lspci with nvidia-smi, and check the job's GPU request. If the node is meant to be so, state that in
      `expect`.
  expect.network:
    means: A node has fewer compute NICs, or a lower line rate, than the recipe or its platform says.
    remedy: >-
      Check lspci, the ports, and what the node was launched with. If it is meant to be so, state that in `expect`.
  expect.rate-assumed:
    means: >-
      The NICs do not show their whole rate, as in a pod whose VFs span several planes, so the expected rate is taken.
    remedy: Only a run's speed can confirm it.
  expect.unchecked:
    means: >-
      A node does not show something that `expect` states, so the verdict is inconclusive. With `doctor --root` it is
      only a warning.
    remedy: Run it on the node itself, with the job's own libraries.
  expect.version:
    means: The GPU driver, a NIC's firmware or NCCL is not of the version that `expect` states.
    remedy: Install that version, or correct `expect`.
  fabric.absent:
    means: >-
      The nodes lack the fabric that was named, or have none of the class that the check needs. On Kubernetes, they do
      not offer its resource.
    remedy: >-
      `detect` says why on a node. Repair it, or name the fabric that the nodes have.
  fabric.also-present:
    means: A second fabric is there too, with less bandwidth, and was not tested.
    remedy: Test it with --fabric.
  fabric.mixed:
    means: The nodes do not all have, or offer, one fabric. Nothing was run.
    remedy: Test each kind of node apart, or repair those that lack their fabric.
  fabric.tie:
    means: Two fabrics are present with the same bandwidth, so detection cannot choose. It exits 4.
    remedy: Choose one with --fabric.
  fabric.unused:
    means: A fabric was named, but no check of its class is asked for.
    remedy: Give the --check that tests that fabric.
  gdr.distance:
    means: The log shows the PCIe path from GPUs to the NICs that they used.
    remedy: Nothing. `topo` shows every path on a node.
  gdr.far-nic:
    means: A GPU used a NIC that is PHB or SYS away. Either a nearer one was logged, or the distance cost it GPUDirect.
    remedy: >-
      Run `fabricgate topo` there, and give each GPU its nearest NIC (NCCL_IB_HCA, or the devices of the pod). If none
      is nearer, `fabricgate sweep gdr` shows whether a higher NCCL_NET_GDR_LEVEL helps.
  gdr.off:
    means: No network connection used GPUDirect RDMA, so all data passed through host memory.
    remedy: Check nvidia-peermem or DMA-BUF, NCCL_NET_GDR_LEVEL, and how far each GPU is from its NIC.
  gdr.partial:
    means: >-
      Only some network connections used GPUDirect RDMA. It is an error on a host where a rank lacks it and the same
      rank of a like host has it. Otherwise it is a warning, since NCCL turns it off for a GPU that is far from its NIC.
    remedy: >-
      On the ranks that lack it, check nvidia-peermem or DMA-BUF, NCCL_NET_GDR_LEVEL, and how far each GPU is from its
      NIC.
  gdr.unavailable:
    means: >-
      The node has neither peer memory (on EFA, the driver's peer support) nor DMA-BUF, so traffic will cross host
      memory.
    remedy: Provide either. DMA-BUF needs NVIDIA's open kernel module and Linux 5.12 or newer.
  gpu.absent:
    means: The check needs a GPU and there is none, or the driver shows too few.
    remedy: Run it on GPU nodes. To test a network with no GPU, use --check host-all-reduce-bw.
  gpu.count:
    means: A node has another number of GPUs than most.
    remedy: Compare nvidia-smi on the nodes, or test unlike nodes apart.
  gpu.driver:
    means: CUDA offers none of the node's GPUs. `libcuda.so.1` is missing or a stub, or does not start.
    remedy: Check nvidia-smi in the job's container, and that nvidia-fabricmanager runs where there are NVSwitches.
  gpu.error:
    means: A CUDA call failed on this node.
    remedy: Look for Xid errors in this node's kernel log, and for other processes that hold the GPU.
  gpu.hang:
    means: GPU work that needs no peer stalled for the hang limit, and for at least 60 s. It points at this node.
    remedy: Look for Xid errors in its kernel log, and see if nvidia-smi answers.
  gpu.hidden:
    means: CUDA offers only some of the node's GPUs, so the others were not tested.
    remedy: Check CUDA_VISIBLE_DEVICES, the job's GPU request, and nvidia-smi.
  gpu.memory:
    means: A GPU has no room for the smallest size, or an allocation failed.
    remedy: End the other processes that nvidia-smi shows on it, or lower --max-bytes.
  gpu.slow-path:
    means: >-
      A host's GPUs reach each other over PCIe where those of a like host use NVLink, or through host memory where they
      use P2P.
    remedy: >-
      Compare `nvidia-smi topo -m` and `nvidia-smi nvlink --status` on the two, and check the fabric manager and
      NCCL_P2P_DISABLE there.
  host.bad-spec:
    means: The host engine's ranks were given no size, or unequally many NICs.
    remedy: Check --min-bytes, --max-bytes and --nics.
  host.libfabric:
    means: A libfabric call failed on this node.
    remedy: Run again with FI_LOG_LEVEL=warn for the provider's own account.
  host.no-address:
    means: An RDMA port has no IP address, which the host engine needs for RDMA CM.
    remedy: >-
      The host engine connects through RDMA CM. Give the port's interface an address (IPoIB on InfiniBand), or use the
      nccl engine, which needs none.
  host.no-device:
    means: >-
      There is no NIC to run on, or libfabric does not offer the provider on that NIC. The message lists what it offers.
    remedy: Check that the NIC is up and that no FI_*_IFACE variable hides it, or choose others with --nics.
  host.no-memory:
    means: The host engine's first size does not fit in memory, or an allocation failed.
    remedy: Lower the sizes, run fewer ranks on the node, or raise its memory limit.
  host.no-provider:
    means: libfabric does not offer the plugin's provider on this node. The message lists what it offers.
    remedy: Install a libfabric with that provider and the device's user-space driver; `fi_info` must list it.
  host.register:
    means: The host engine's buffers cannot be registered, usually because of the locked-memory limit.
    remedy: Raise it (`ulimit -l unlimited`, or IPC_LOCK in a container), or lower --max-bytes.
  input.baseline:
    means: The file is no baseline, holds no figures, or is from a newer fabricgate.
    remedy: Capture it again.
  input.binary:
    means: A file is not text, nor gzip of text. The message says what it is.
    remedy: Unpack it, or leave it out.
  input.diagnoses:
    means: The installed diagnoses.yaml is damaged, or from a newer fabricgate.
    remedy: Mend the line that the message names, or install again.
  input.empty:
    means: A file or a folder holds nothing to read.
    remedy: Check the path, and that the job wrote its output.
  input.fabric:
    means: No plugin that loaded has the name that was given.
    remedy: >-
      `plugins list` shows those that load. Correct the name, or give --plugin-dir.
  input.findings:
    means: A findings file, which `explain` reads, is damaged or from a newer fabricgate.
    remedy: Mend the line that the message names, or install again.
  input.limit:
    means: The input is above one of the program's limits, which the message gives.
    remedy: Check that it is the file that you meant, or give less at a time.
  input.nodes:
    means: The node list or host file is malformed, or does not name nodes that the command can use.
    remedy: Write it as `gpu01,gpu02` or `gpu[01-04,07]`, and check the names.
  input.option:
    means: A command, flag, operand or variable is unknown, has a bad value, or does not go with another.
    remedy: See the command's --help.
  input.platforms:
    means: A file of platforms, GPUs and NICs is malformed. The message has its line.
    remedy: Correct the file there.
  input.profile:
    means: The profile cannot be found, or has a key or a value that is not allowed.
    remedy: Mend the line that the message names, or name a profile that ships.
  input.recipe:
    means: The recipe is refused, or has no check that fabricgate performs.
    remedy: Mend the line that the message names.
  input.result:
    means: The file is no result, is from a newer fabricgate, or holds no search for --from.
    remedy: Give the result.json that `fabricgate localize --out` wrote.
  input.root:
    means: What --root or --stage names is neither a node's captured tree nor a capture that this release reads.
    remedy: Give a folder that holds sys/, or a file from `doctor --capture`.
  input.snapshot:
    means: The file is no AICR snapshot that can be read.
    remedy: Mend the line that the message names, or take the snapshot again.
  input.topology:
    means: A switch topology is malformed or lacks a node under test, or the file for `topo` is cut short or foreign.
    remedy: Mend what the message names, or give the whole file.
  input.unreadable:
    means: A file or a folder cannot be read to its end, or is too long.
    remedy: Check the path and its permissions, and that the file is whole.
  input.unrelated:
    means: >-
      A file has no NCCL log line and no table of an all-reduce. Alone it exits 4, named beside others it makes the
      result inconclusive, and in a folder it is only noted.
    remedy: Give the benchmark's output and NCCL's logs.
  input.version:
    means: A transcript is from a newer fabricgate.
    remedy: Read it with that release.
  internal.error:
    means: fabricgate met an error that it did not expect. It says nothing of the cluster.
    remedy: Please report this as a bug.
  kubernetes.admission:
    means: An admission policy refused the run's objects. It exits 4.
    remedy: Use a namespace whose policy allows them. RDMA needs IPC_LOCK, and so the pod security level `privileged`.
  kubernetes.api:
    means: The API server cannot be reached, or kubectl's answer cannot be used. It exits 4.
    remedy: Check that `kubectl get nodes` works with the same kubeconfig and context.
  kubernetes.device-count:
    means: A node offers fewer devices than its peers. It is a warning if it has more, or is of another instance type.
    remedy: Compare their devices and drivers, or test unlike nodes apart.
  kubernetes.dra-driver:
    means: The node cannot prepare the pod's claimed devices.
    remedy: Check the DRA driver's pod on the node.
  kubernetes.exec:
    means: A pod cannot be reached, or the agent was not copied into it.
    remedy: Check that `kubectl exec` reaches the node.
  kubernetes.forced:
    means: No kubelet confirmed a pod's end, so it was deleted by force.
    remedy: Check the node of that pod. Its agent ends by itself within 90 s, unless the node is stuck.
  kubernetes.image:
    means: The image cannot be pulled, or cannot run the agent. It exits 4.
    remedy: >-
      Check --image, --agent-image and --image-pull-secret. The image needs the node's architecture and glibc 2.34 or
      newer.
  kubernetes.kubelet:
    means: A pod was scheduled, and the kubelet has not taken it up.
    remedy: Check the node's kubelet.
  kubernetes.left-out:
    means: Some nodes were not tested, as they are not Ready, cordoned, tainted or busy. The message says which.
    remedy: Free them, or give --toleration, and run again.
  kubernetes.leftovers:
    means: Objects of the run are still there, or could not be checked. A finalizer may hold them.
    remedy: Run `cleanup --run ID` in the same namespace.
  kubernetes.namespace:
    means: The namespace does not exist. It exits 4.
    remedy: Create it, or choose another with --namespace.
  kubernetes.no-claim:
    means: A pod's resource claim cannot be made. It exits 4.
    remedy: Check the controller that makes the claim template, and that nothing deletes or refuses the run's claims.
  kubernetes.no-device-class:
    means: A DeviceClass that the pods ask for is missing. It exits 4.
    remedy: Install the DRA driver's DeviceClass.
  kubernetes.no-devices:
    means: No plugin's resource is on offer, so the pods ask for none. It is a warning if other devices are.
    remedy: Install the fabric's device plugin or DRA driver, or name its resource under `resources` in a recipe.
  kubernetes.no-kind:
    means: The cluster does not know a kind of object that the run needs, such as a ComputeDomain. It exits 4.
    remedy: Install the driver that defines it, or choose another check.
  kubernetes.node-unusable:
    means: A node that the run needs is not Ready, cordoned, tainted or busy.
    remedy: Free it, give --toleration, or leave it out.
  kubernetes.pod-died:
    means: A pod was lost in mid-run. The message says why, such as OOMKilled or Evicted.
    remedy: See the namespace's events. If memory ran out, lower --max-bytes or raise the LimitRange's default.
  kubernetes.pod-failed:
    means: A pod ended, or was deleted, before the run could use it.
    remedy: See `kubectl describe node`, the namespace's LimitRange, and the container runtime's log.
  kubernetes.quota:
    means: A ResourceQuota refused the run's objects. It exits 4.
    remedy: Raise or lift the quota, or choose another --namespace.
  kubernetes.rbac:
    means: The API server forbids this user something that the run needs. It exits 4.
    remedy: Grant the roles in share/fabricgate/kubernetes/rbac.yaml.
  kubernetes.sandbox:
    means: The node cannot set up the pod's network or mounts.
    remedy: Check the node's network plugin, and the recipe's annotations and host paths.
  kubernetes.start-timeout:
    means: Time ran out before a pod started.
    remedy: Raise --timeout, or pull the image beforehand.
  kubernetes.too-few-nodes:
    means: Fewer nodes can be used than the run needs.
    remedy: See why each of the others was left out. To test one node alone, name it.
  kubernetes.unhealthy-devices:
    means: A node's allocatable count of a device is below its capacity.
    remedy: See the log of the node's device plugin.
  kubernetes.unschedulable:
    means: >-
      A pod cannot be scheduled, and the message has the scheduler's own words. It exits 4 if a queue holds the pods or
      no scheduler answers.
    remedy: Run again once the node is idle, or use a namespace that the queue leaves alone.
  libfabric.no-provider:
    means: The node has the fabric's NICs, but libfabric does not load or does not offer their provider.
    remedy: Install the vendor's libfabric on the node or in its image. `fi_info` must list the provider.
  library.missing:
    means: >-
      A library that the engine loads, such as `libnccl.so.2` or `libfabric.so.1`, is missing or too old on this node.
    remedy: Install it on the node or in its image, or add its folder to LD_LIBRARY_PATH.
  localize.absent:
    means: A node took no part, or was lost. It does not answer, or lacks the others' GPUs or fabric, and is undecided.
    remedy: Set that right, then test it with --from and this result.
  localize.all-fail:
    means: No pair completed a sound all-reduce, so no one node is at fault.
    remedy: No one node is at fault. Try `fabricgate run` on two of them.
  localize.all-slow:
    means: The nodes are alike, and all below the floor.
    remedy: >-
      No one node is at fault. Look at what they share: settings, firmware, the switches or the floor.
  localize.dip:
    means: In one round of a soak, most pairs were slow or failed at once. No one node explains that.
    remedy: No one node explains that. Look in the switches' logs, and for other traffic.
  localize.fabric:
    means: >-
      The fault is in the network above the leaves, or the healthy nodes fail or are slow all together. It is a warning
      if that is not certain.
    remedy: Check the switches that it names. If it names none, give --topology.
  localize.intermittent:
    means: In a soak, a node lapsed or its link flapped with two healthy partners, beyond the fleet's noise.
    remedy: Drain it, and check its cables and optics. Test it again with --from.
  localize.leaf:
    means: >-
      Every node under a leaf fails, and no one rail explains that. Those nodes are undecided. It is a warning if that
      is not certain.
    remedy: Check that switch, then test its nodes again with --from.
  localize.node:
    means: A node failed with two different partners that are known to be good.
    remedy: Drain it, and look at the part that its ticket names. Test it again with --from.
  localize.not-cleared:
    means: A retest did not show an earlier fault to be gone.
    remedy: Test it again with --from, in the way that found the fault.
  localize.path:
    means: Two nodes are sound with other partners, but not with each other. The fault lies between them.
    remedy: Give --topology, or check the links between their switches.
  localize.rail:
    means: >-
      One rail is slow, under a leaf or everywhere, and the others are sound. It is a warning if that is not certain.
    remedy: Check that rail's switch and its cables.
  localize.undecided:
    means: The evidence does not show whether a node is healthy or faulty.
    remedy: Make the test that the finding names.
  localize.unfinished:
    means: The result was saved while the search went on, or is only the plan of a dry run.
    remedy: If it is no longer running, go on with --from and this result.
  localize.uplink:
    means: >-
      Healthy nodes are slow through a switch's uplink, and all else on their paths is cleared. It is a warning if that
      is not certain.
    remedy: Check that uplink's cables and ports.
  nccl.error:
    means: >-
      NCCL failed after init, and the message has its last warning. Healthy ranks get it too, so it names no node.
    remedy: Read the first WARN in the rank's log, and check any NCCL_ALGO or NCCL_PROTO that is set.
  nccl.init:
    means: >-
      NCCL failed during init, and the message has its last warning. It names its node, unless most nodes have it or
      only rank 0 does, which points at a setting.
    remedy: >-
      Read the first WARN in the rank's log. Check that the node has the network that NCCL_NET names, and a new enough
      driver.
  nccl.unavailable:
    means: >-
      `libnccl.so.2` does not load on the node.
    remedy: Put it on LD_LIBRARY_PATH, or run `doctor` in the job's container.
  nccl.unrecognised-warning:
    means: An unfinished run has no known cause, and this is its first warning that is not recognised.
    remedy: >-
      Start from this line, but do not take it for the cause: some of NCCL's warnings are harmless.
  nic.count:
    means: A node has another number of compute NICs than most.
    remedy: Compare lspci on the nodes, or name the NICs to use with --nics.
  nic.few:
    means: GPUs with NVLink have under 50 Gb/s of network each, and nothing says what the node must have.
    remedy: Check that the node and the job have all their NICs, and state what it must have in the recipe's `expect`.
  nic.missing:
    means: A node has no compute NIC beside a GPU where the other nodes have one.
    remedy: Look for the NIC in lspci and dmesg.
  nic.no-driver:
    means: A NIC's PCI function has no driver, or no RDMA device.
    remedy: >-
      Load its driver and see dmesg. A container must be given the device. If it is no compute NIC, name those that are
      with --nics.
  nic.no-rail:
    means: >-
      No compute NIC is usable in the same position on every node. In `localize`, a node has none on the rail under
      test.
    remedy: Repair the ports, or name usable ones with --nics.
  nic.none-near:
    means: A GPU has no compute NIC on its PCIe switch, though others do.
    remedy: If the node was built with one there, look for it in lspci and dmesg.
  nic.not-opened:
    means: >-
      NCCL could not open a compute NIC, or did not list it, and ran on the others. The node's facts, a like host's log
      or NCCL_IB_HCA show that the NIC should be there.
    remedy: >-
      Run ibv_devinfo inside the job. Check the NIC's file in /dev/infiniband, that its port is active, and that
      NCCL_IB_HCA has it.
  nic.other-fabric:
    means: A NIC that was named is no port of this fabric.
    remedy: Correct --nics or the recipe, or the fabric.
  nic.setting:
    means: >-
      A NIC's setting differs from that of the other NICs. In `audit`, NCCL's DSCP or priority on it is not the
      profile's.
    remedy: Give every compute NIC the same settings. `doctor --profile` prints the commands.
  nic.too-many:
    means: A node has more than the 32 compute ports that NCCL uses.
    remedy: Test them in parts, naming each part with --nics.
  nic.unknown:
    means: A name in --nics or the recipe fits no NIC of the node.
    remedy: Correct the name. `detect` lists the node's NICs.
  node.cut-off:
    means: These nodes were reached through one that was lost, and are not at fault.
    remedy: Run again without the lost node.
  node.lost:
    means: A node cannot be reached, its channel closed, or it went silent. The message has the launcher's own words.
    remedy: Check that the node is up and that the launcher can reach it.
  nodes.env:
    means: >-
      A variable that steers NCCL or libfabric differs between nodes. Those that name a node's own devices may differ.
    remedy: >-
      Give every rank the same value: ranks that disagree can hang.
  nodes.firmware:
    means: NIC firmware differs between nodes.
    remedy: Put one firmware on all the NICs of a model.
  nodes.mtu:
    means: The RoCE NICs' MTU differs between nodes.
    remedy: Give all compute NICs and their switch ports one MTU.
  nodes.rate:
    means: The compute NICs' rate differs between nodes. It is an error for a node that is slower than the majority.
    remedy: Check the slower nodes' cables and switch ports.
  nodes.version:
    means: The version of the kernel, a driver or NCCL differs between nodes.
    remedy: Give all the nodes the same image and drivers.
  output.unwritable:
    means: A file or a folder cannot be written.
    remedy: Choose a folder that you may write to, on a disk with room.
  pcie.acs:
    means: >-
      ACS on a switch port above a GPU or an RDMA NIC sends peer traffic through the CPU. For a root port it is only a
      note.
    remedy: >-
      Turn ACS off in the firmware. A host of virtual machines needs ACS: enable ATS on its NICs instead.
  pcie.iommu:
    means: >-
      The IOMMU translates for a GPU job's devices, which can slow or break GPUDirect. In a guest and on Arm it is only
      a note.
    remedy: Boot with iommu=pt, unless the platform's guide asks for translation.
  pcie.link:
    means: >-
      A NIC's PCIe link trained below what it and its slot can do. It is a warning if it still carries the ports' rate,
      and for a GPU or a switch above either, which are judged by width. In a guest, and for GPUs on Arm, a link is held
      only against a like device's.
    remedy: Reseat the card and its riser, and check the slot's settings in the firmware.
  pcie.slot:
    means: A NIC's slot carries less than its port, and less than like cards have.
    remedy: Move the card to a faster slot, or check the slot's bifurcation in the firmware.
  pcie.vf-far:
    means: A VF is on another NUMA node than the job's GPUs, or a like NIC is nearer.
    remedy: Give the job a VF of the NIC beside its GPU, as with one resource pool for each NIC.
  plugin.failed:
    means: A plugin that was selected, or may have been the right one, did not load or answer. It exits 4.
    remedy: Run `plugins check` on its file, and mend or remove it.
  plugin.manifest:
    means: A plugin declares a resource whose manifest is no Kubernetes object in JSON.
    remedy: Correct the plugin's declaration.
  plugin.skipped:
    means: >-
      A plugin, or a folder of them, did not load or answer, is not safe to load, or repeats a name. The command went
      on without it.
    remedy: Mend what the message names. `plugins check` tests the file.
  port.device-node-denied:
    means: This process may not open a port's `uverbs` device node.
    remedy: >-
      Allow reading and writing /dev/infiniband/uverbs*. A container needs the device itself, not only a mount of it.
  port.down:
    means: A compute port, or one of its planes, is not up, or went down during the run.
    remedy: Check its cable and its switch port. If it is no compute NIC, name those that are with --nics.
  port.link-local-gid:
    means: A port's only RoCE v2 GID is link-local, and cannot be routed.
    remedy: Give its interface an IP address, unless all the nodes share one Ethernet segment.
  port.no-address:
    means: An interface has no IP address, or no interface but loopback is up with one.
    remedy: Check its link with `ip address`.
  port.no-device-node:
    means: A port has no `uverbs` device node in /dev/infiniband.
    remedy: Load ib_uverbs. In a container, request the fabric's resource or pass /dev/infiniband in.
  port.no-gid:
    means: A RoCE port has no v2 GID.
    remedy: Give its interface an IP address, in the network namespace where the job runs.
  port.not-offered:
    means: sysfs shows an RDMA device, and libibverbs does not.
    remedy: Install the NIC's libibverbs provider, in a version that suits the kernel's driver.
  port.slow:
    means: A compute port, or one of its planes, is below the rate of its model on that node.
    remedy: Reseat or replace its cable, and check the switch port's speed.
  port.software:
    means: The port is Soft-RoCE, so its speed says nothing of RDMA hardware.
    remedy: Use it to test a set-up, not to accept a fabric.
  port.uncabled:
    means: >-
      A link is down beside a usable one, and so is the same link of every like card. It is taken to have no cable, and
      is left out of the line rate.
    remedy: If it should have a cable, check it, and state the node's rate in `expect`.
  port.untrained:
    means: An InfiniBand card of 100 Gb/s or more runs at 10, the rate of a link that failed to train.
    remedy: Reseat or replace its cable, and check the switch port's speed.
  process.cores:
    means: The ranks are confined to fewer cores than there are ranks.
    remedy: >-
      Allow a core for each rank, and better two: see --cpus-per-task, --bind-to or taskset.
  process.memlock:
    means: >-
      On an RDMA fabric, a rank may lock too little memory and has no CAP_IPC_LOCK. It is an error under 64 MiB, and a
      warning under 1 GiB.
    remedy: >-
      Lift the limit: `ulimit -l unlimited`, Docker's --ulimit memlock=-1, or IPC_LOCK for a pod.
  process.shm:
    means: Under 256 MiB is free in /dev/shm, where NCCL may keep each rank's buffers.
    remedy: >-
      Give it 1 GiB or more: Docker's --shm-size, or an emptyDir of medium Memory for a pod.
  rank.died:
    means: A rank's process ended without a result.
    remedy: Read the end of that rank's log, and dmesg on its node for an out-of-memory kill or an Xid error.
  rank.failed:
    means: A rank met an error of no known kind, or could not read its agent's message.
    remedy: Read the message and that rank's log.
  rank.hang:
    means: Init or an all-reduce made no progress for the hang limit. The rank that says so is only a witness.
    remedy: >-
      Look for a rank that went silent, and for the earliest WARN. If there is neither, check routes, MTU and firewalls.
  rank.peer-lost:
    means: A peer left, or the connection to it failed. The rank that says so is only a witness.
    remedy: If the peer reports no failure of its own, check the route and any firewall between the two.
  rank.stopped:
    means: The run was ended before this rank finished. It does not point at this node.
    remedy: See the finding that says why the run ended.
  rank.sweep:
    means: The sweep has no size that is a whole number of floats.
    remedy: Give a smallest size that is a multiple of 4 bytes and no more than the largest.
  recipe.base-missing:
    means: The recipe's `base` is not beside it, so no check or floor in that file is applied.
    remedy: Put it in the recipe's folder, or use the output of `aicr recipe`.
  recipe.mixin-missing:
    means: One of the recipe's `mixins` was not found, so no check or floor in that file is applied.
    remedy: Put it in the recipe's folder, or use the output of `aicr recipe`.
  recipe.not-followed:
    means: >-
      The log shows other sizes, NICs or settings than its recipe asks for, so it is inconclusive; or a rendered workload
      cannot keep to the recipe's NICs.
    remedy: Run it as the recipe says.
  recipe.not-ours:
    means: The recipe has checks that are left to other validators.
    remedy: Nothing.
  recipe.not-used:
    means: The recipe has `nccl-benchmark-*` entries, which choose AICR's own workload and are not used.
    remedy: Nothing.
  recipe.placement-unused:
    means: The recipe's `nodeSelection` applies only on Kubernetes, and was not followed.
    remedy: Choose the nodes with --nodes.
  recipe.unknown-key:
    means: The recipe has keys that are not known, and have no effect.
    remedy: If one is meant for fabricgate, see docs/reference/recipes.md for its name.
  recipe.unlisted-check:
    means: A check has a constraint but is not under `checks`. It is gated all the same.
    remedy: List it, or remove the constraint.
  render.agent-image:
    means: The rendered Job takes its agent from the Containerfile's local tag.
    remedy: Put that image on the nodes, or push it to your registry and give --agent-image.
  render.device-count:
    means: Each rendered pod asks for the plugin's default number of devices.
    remedy: If a node has another number, give --devices-per-node.
  render.no-sshd:
    means: The image has no sshd, so the workers download it as they start.
    remedy: To download nothing, give an --image that has sshd, or use --as job.
  render.own-image:
    means: The image is not known to hold the programs that the workload runs.
    remedy: Give an --image that has them. If they are at other paths, give --mpirun and --benchmark.
  run.incomplete:
    means: The benchmark's table has no end.
    remedy: Check that the log is whole, and whether the job was killed or hung.
  run.independent:
    means: Each host ran alone, so nothing crossed the network. The benchmark was probably built without MPI.
    remedy: Rebuild nccl-tests with `make clean && make MPI=1`. If one-host runs were meant, give each its own file.
  run.interrupted:
    means: A signal ended the run before it finished, so it is inconclusive.
    remedy: Run it again.
  run.one-host:
    means: >-
      The check tests the links between hosts, and had one host. Or, only this machine of a Slurm job's several was
      tested.
    remedy: Give it two nodes or more, as with --launcher slurm. For one node, use --check nccl-all-reduce-bw.
  run.one-rank:
    means: The run has one rank, so an all-reduce moves nothing.
    remedy: Use more GPUs or nodes, and a benchmark that was built with MPI=1.
  run.plan-only:
    means: The result is from `run --dry-run`, so nothing was measured.
    remedy: Run it without --dry-run.
  run.split:
    means: The ranks ran as separate groups.
    remedy: Unset NCCL_TESTS_SPLIT to run them as one.
  run.timeout:
    means: The deadline ended the run, or a round of `localize`.
    remedy: >-
      If it was only slow, raise --timeout or --round-timeout. Otherwise check the links, and each rank's last log
      lines.
  run.unknown-collective:
    means: The table does not show that it is of an all-reduce, which the check needs.
    remedy: Give the output of all_reduce_perf.
  run.unknown-ranks:
    means: >-
      A plugin's benchmark does not show how many ranks ran, so busbw is only known to be 1 to 2 times size / time. A
      floor in that range is inconclusive.
    remedy: Give their number with --ranks-per-node.
  setup.gpu-vendor:
    means: The check runs NCCL, which needs NVIDIA GPUs, but some nodes have another vendor's. No node is at fault.
    remedy: Use --engine host to test the network without the GPUs, or leave those nodes out.
  setup.listen:
    means: An agent could not listen on its port, has no proper secret, or was reached by no core.
    remedy: Check that the port is free, and that the nodes can reach each other over TCP.
  setup.meet:
    means: The agent's `meet` mode was started outside a rendered Job, or in one from a newer fabricgate.
    remedy: Render the Job again, with an --agent-image of the same release.
  setup.no-agent:
    means: There is no agent for a node's architecture.
    remedy: Build it with `scripts/build-agent ARCH`, or install a package that has it.
  setup.no-nccl-engine:
    means: An agent of an older release was built without the nccl engine.
    remedy: Use this release's agent, which always has it.
  setup.program:
    means: A program that fabricgate runs, such as ssh, srun or kubectl, cannot be started.
    remedy: Check that it is on PATH, and that the limits on processes and open files allow it.
  setup.random:
    means: The kernel gave no random bytes.
    remedy: Check that no seccomp filter blocks getrandom.
  setup.reference:
    means: The installed reference figures are damaged, or from a newer fabricgate.
    remedy: Mend the line that the message names, or install again.
  size.missing:
    means: The table has no whole row for the gated size, or that of a plugin's benchmark has a gap or an unreadable row.
    remedy: Give the whole output. NCCL_DEBUG_FILE keeps log lines out of the rows.
  size.reduced:
    means: For want of memory, the sizes end before the one that was asked for.
    remedy: Compare it only with figures for that size.
  slurm.no-allocation:
    means: Slurm refused the allocation, or the job was still queued at the timeout. It exits 4.
    remedy: >-
      Check the nodes, partition, account and reservation, and `sinfo -R`. If the nodes are only busy, raise --timeout.
  slurm.no-step:
    means: srun started no agent. It exits 4.
    remedy: Check that the job is still running and its nodes are up, and any --image or --srun-arg.
  snapshot.limits:
    means: >-
      A snapshot describes the NICs of one hardware group. It shows no port's state, rate or GID, and no device node.
    remedy: For those, run `detect` on a node.
  snapshot.silent:
    means: The snapshot does not show enough to tell the fabric, so the result is inconclusive.
    remedy: Run `fabricgate detect` on a node, or `fabricgate run --launcher kubernetes`.
  speed.above-bound:
    means: >-
      busbw is more than any algorithm gets from the NICs, or above twice the GPUs' NVLink rate. The traffic went some
      other way, so the run is inconclusive.
    remedy: Check that the hosts are separate machines, the line rate and the rank count. Run with NCCL_MNNVL_ENABLE=0.
  speed.above-line-rate:
    means: >-
      busbw is above the line rate, as NCCL reduced within each host or switch first. The figure overstates the network.
    remedy: Set NCCL_ALGO=Ring to measure the network itself.
  speed.below-floor:
    means: busbw at the gated size is below the floor. The report shows where the floor came from.
    remedy: >-
      Check each port's rate and that GPUDirect is on, as `doctor` does. Then look for a slow node with `localize`.
  speed.below-own-minimum:
    means: The benchmark failed itself, as its mean busbw is below NCCL_TESTS_MIN_BW.
    remedy: The mean of a sweep is far below its peak. Unset that variable, and give a floor.
  speed.far-below-hardware:
    means: busbw meets the recipe's floor, but is under half of the floor derived from the hardware.
    remedy: Find what slows the nodes. If that is all they can do, set waive-derived-floor in the recipe.
  speed.not-judged:
    means: >-
      There is no floor. A run of NCCL or of a plugin's benchmark is then inconclusive, while `analyze` and the host
      engine may pass.
    remedy: Give one with --min-busbw, a recipe or a baseline.
  speed.two-hosts:
    means: On two hosts NCCL may reduce within each first, and busbw can then be nearly twice what the network carried.
    remedy: Set NCCL_ALGO=Ring to measure the network itself, or give --line-rate.
  topo.data-direct:
    means: Data Direct functions are listed as NICs. A NIC reaches its GPU through one, however far its own function is.
    remedy: Nothing.
  topo.flat:
    means: A virtual machine has no PCIe switch above any GPU, so its paths tell nothing of the hardware.
    remedy: Set NCCL_TOPO_FILE to the provider's topology file, and read that with --from.
  topo.no-gdr:
    means: NCCL's topology file shows no GPUDirect support on some devices, so no level gives it.
    remedy: Check nvidia-peermem or DMA-BUF there.
  topo.no-pairs:
    means: The source shows no GPU or no NIC, so there is no path to class.
    remedy: If other PCI functions are the ones, name them with --gpus and --nics.
  topo.several-hosts:
    means: The file covers several hosts, and only the first is shown.
    remedy: Run `topo` on each of the others.
  topo.unplaced:
    means: The PCIe tree does not show some devices, so their paths are not known.
    remedy: Run `topo` on the node itself, or give a file with the whole tree.
  topology.other-nodes:
    means: The switch topology has nodes that are not under test.
    remedy: Add them to the node list if they should be tested.
  transport.fallback:
    means: Sockets carried a connection that the fabric should have carried.
    remedy: Check that the job has the RDMA devices and their libraries, and that NCCL_IB_HCA and FI_PROVIDER suit them.
  transport.mismatch:
    means: Another transport than the one asked for carried a connection.
    remedy: Run that fabric's own check, which pins it, or name the fabric that was meant.
  transport.not-shown:
    means: No fabric was asked for, and the logs do not rule out a fall back to sockets.
    remedy: Run with NCCL_DEBUG=INFO, and give every rank's log.
  transport.plugin-unused:
    means: NCCL_NET_PLUGIN asks for a network plugin, but NCCL used one of its built-in networks.
    remedy: >-
      Put the plugin's library on LD_LIBRARY_PATH inside the job, and check that NCCL_NET names no other network. If the
      plugin is not wanted, set NCCL_NET_PLUGIN=none.
  transport.unproven:
    means: The logs do not show enough to prove the fabric, so the run is inconclusive. The message says what they lack.
    remedy: Run on two hosts or more with NCCL_DEBUG=INFO, and give every rank's log.
  transport.wrong-nic:
    means: The host engine used other NICs than intended.
    remedy: Check the NICs' addresses, and the routes between them.
  verbs.unavailable:
    means: libibverbs does not load or answer, so no RDMA port can be used.
    remedy: Install libibverbs and its providers (rdma-core) on the node or in its image.
