// Known log messages of aws-ofi-nccl, with their causes and remedies.
#include "diagnoses.hpp"

namespace fabricgate {

std::vector<Diagnosis> efa_diagnoses() {
  const std::string open_the_group =
      "Give the security group an inbound and an outbound rule for all traffic, with the group itself as source and "
      "destination. "
      "A rule for 0.0.0.0/0 does not cover EFA.";
  // Many images include aws-ofi-nccl even on hosts with no EFA, and NCCL tries another network if aws-ofi-nccl fails.
  // So such a failure matters only if the run also has one of these findings.
  const std::vector<std::string> lost_network{"transport.fallback", "transport.mismatch", "nccl.network-missing"};
  return {
      {.id = "ofi.tuner-off", .role = Role::harmless, .patterns = {"The tuner plugin can not be loaded"}},
      {.id = "ofi.address-rejected",
       .scope = Scope::link,
       .patterns = {"Unable to insert remote address into address vector"},
       .symptom = "libfabric could not add a peer's address",
       .cause = "the security group blocks EFA traffic",
       .remedy = open_the_group},
      {.id = "ofi.unreachable",
       .scope = Scope::link,
       .patterns = {"NET/OFI Request*completed with error. RC: 20.", "NET/OFI Request*completed with error. RC: 20,",
                    "NET/OFI Request*completed with error. RC: 20 ", "NET/OFI Request*completed with error*unreachable",
                    "prov_err: Not a directory (20)"},
       .symptom = "a libfabric request could not reach its peer",
       .cause = "on EFA, the security group does not allow all traffic to and from itself",
       .confirmed = true,
       .remedy = open_the_group},
      {.id = "ofi.request-failed",
       .scope = Scope::link,
       .patterns = {"NET/OFI Request*completed with error"},
       .symptom = "a libfabric request failed",
       .cause = "the peer died, or (if no transfer ever worked) a security group blocks EFA",
       .remedy = "Read the end of the peers' logs. " + open_the_group},
      {.id = "ofi.memlock",
       .scope = Scope::host,
       .patterns = {"Libfabric error: (-12)", "NET/OFI Unable to register memory*RC: -12"},
       .symptom = "libfabric could not get memory for the NIC",
       .cause = "the limit on locked memory is too low",
       .remedy = "Make memlock unlimited, and check `ulimit -l` from inside the job."},
      {.id = "ofi.aborted",
       .patterns = {"Libfabric error: (", "the Libfabric EFA provider is operating in"},
       .symptom = "libfabric aborted the process",
       .remedy = "Read the rest of libfabric's message, which surrounds the quoted line."},
      {.id = "ofi.static-topology",
       .patterns = {"Attribute arch of node cpu not found"},
       .symptom = "NCCL could not use its topology file",
       .cause = "aws-ofi-nccl 1.11 and older use a fixed topology file on p5, which fails if a job has only some of "
                "the GPUs",
       .confirmed = true,
       .remedy =
           "Upgrade aws-ofi-nccl, or use all of each node's GPUs. On other instance types, check NCCL_TOPO_FILE."},
      {.id = "ofi.shared-memory-option",
       .patterns = {"NET/OFI Disabling shared memory failed"},
       .symptom = "libfabric refused an endpoint option",
       .cause = "libfabric is older than the plugin needs, or EFA cannot register GPU memory because NVIDIA's "
                "proprietary kernel driver is loaded",
       .remedy = "Install matching EFA software and NVIDIA's open kernel driver, then read "
                 "/sys/class/infiniband/*/device/p2p."},
      {.id = "ofi.no-gpudirect",
       .role = Role::explanation,
       .scope = Scope::host,
       .patterns = {"GDR disabled on GDR-supported instance type"},
       .symptom = "aws-ofi-nccl found no GPUDirect on an instance type that has it",
       .cause = "the EFA driver has no access to GPU memory",
       .confirmed = true,
       .remedy = "Reinstall the EFA driver after the GPU driver, then read /sys/class/infiniband/*/device/p2p.",
       .explains = {"transport.*", "nccl.network-missing", "gdr.*", "run.incomplete"}},
      {.id = "ofi.no-provider",
       .role = Role::explanation,
       .scope = Scope::host,
       .patterns = {"NET/OFI Could not find any optimal provider", "NET/OFI No eligible providers were found",
                    "aws-ofi-nccl initialization failed", "NET/OFI Unable to find a protocol that worked"},
       .symptom = "aws-ofi-nccl did not start",
       .cause = "the job has no EFA device, or its libfabric has no efa provider",
       .confirmed = true,
       .remedy = "If the nodes have EFA, run `fi_info -p efa` inside the job, and check that it was given the devices.",
       .explains = lost_network}};
}

}  // namespace fabricgate
