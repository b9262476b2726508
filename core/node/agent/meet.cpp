#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/process/subprocess.hpp"
#include "cluster/fleet/coordinator.hpp"
#include "cluster/fleet/survey.hpp"
#include "cluster/fleet/transcript.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/json.hpp"
#include "model/protocol/meeting.hpp"
#include "model/protocol/transcript_note.hpp"
#include "node/agent/modes.hpp"

namespace fabricgate::node {
namespace {

// A rendered Kubernetes Job has no plugin to choose NICs. So the host engine uses the pod's own interface for tcp, and
// otherwise every active RDMA port in the pod.
std::vector<Nic> host_nics(const NodeFacts& node, const std::string& provider) {
  std::vector<Nic> nics;
  const auto address_of = [](const NetInterface* interface) {
    return interface == nullptr || interface->addresses.empty() ? "" : interface->addresses.front();
  };
  if (const NetInterface* own = socket_interface(node); provider == "tcp" && own != nullptr) {
    return {{.name = own->name, .interface = own->name, .address = address_of(own)}};
  }
  for (const RdmaPort& port : node.ports) {
    if (port.state != "ACTIVE" || port.device_node != DeviceNode::usable) continue;
    const char* link_layer = port.link_layer == "Ethernet" ? "RoCE" : port.link_layer == "InfiniBand" ? "IB" : "";
    nics.push_back({.name = port.device,
                    .port = port.port,
                    .pci = port.pci,
                    .interface = port.interface,
                    .address = address_of(find_interface(node, port.interface)),
                    .link_layer = link_layer});
  }
  return nics;
}

Job job_of(const Meeting& meeting, const std::vector<NodeFacts>& nodes, const std::string& secret) {
  Job job;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    RankLaunch launch{.spec = {.engine = meeting.engine,
                               .ranks = meeting.nodes * meeting.ranks_per_node,
                               .local_ranks = meeting.ranks_per_node,
                               .sweep = meeting.sweep,
                               .provider = meeting.provider,
                               .secret = secret,
                               .collective = meeting.collective,
                               .cross_rail = meeting.cross_rail,
                               .lanes = meeting.lanes,
                               .gpu_libraries = meeting.gpu_libraries},
                      .env = {{"NCCL_DEBUG_FILE", "/dev/stderr"}},
                      .unset_env = meeting.unset_env};
    if (meeting.engine == Engine::host) launch.spec.nics = host_nics(nodes[node], meeting.provider);
    for (; launch.spec.local_rank < meeting.ranks_per_node; ++launch.spec.local_rank) {
      launch.spec.rank = static_cast<int>(job.ranks.size());
      job.ranks.push_back({node, launch});
    }
  }
  return job;
}

// The first pod takes the role of the core. It also starts an agent of its own, and connects to that agent just as it
// connects to the other pods' agents.
int lead(const Meeting& meeting, const std::string& secret) {
  const auto print = [](std::string_view text) { write_all(STDOUT_FILENO, text); };
  Loop loop;
  const Subprocess own_agent(loop, {{own_program(), "listen"}}, secret + "\n",
                             meeting.wait_seconds + meeting.run_seconds + 60);
  cluster::Fleet fleet(loop);
  const Subscription termination = loop.on_signal(SIGTERM, [&] { fleet.interrupt(); });
  std::vector<Peer> peers;
  for (int index = 0; index < meeting.nodes; ++index) {
    const std::string name = meeting.name + "-" + std::to_string(index);
    peers.push_back(
        {.name = name, .addresses = {index == 0 ? "127.0.0.1" : name + "." + meeting.domain}, .port = agent_port});
  }
  fleet.add_relay({{own_program(), "relay"}}, peers, secret, {.connect_seconds = meeting.wait_seconds});
  const cluster::SurveyOutcome surveyed = cluster::survey_fleet(fleet, {}, from_now(meeting.wait_seconds + 60));
  if (!surveyed.findings.empty()) {
    print(to_line(TranscriptNote{.run = RunHeading{.engine = meeting.engine}}));
    for (const Finding& finding : surveyed.findings) print(to_line(TranscriptNote{.finding = finding}));
    return 1;
  }
  const Job job = job_of(meeting, surveyed.nodes, secret);
  const cluster::JobListener listener{.on_log = [&](int, std::string_view lines) { print(lines); }};
  const cluster::JobRecord record = cluster::run_job(fleet, job, listener, from_now(meeting.run_seconds));
  print(cluster::transcript(job, record));
  const auto has_correct_sums = [](const Measurement& row) { return row.out_of_place.wrong + row.in_place.wrong == 0; };
  const auto succeeded = [&](const cluster::RankRecord& rank) {
    return rank.done && std::ranges::all_of(rank.measurements, has_correct_sums);
  };
  return std::ranges::all_of(record.ranks, succeeded) ? 0 : 1;
}

}  // namespace

int meet() {
  const std::string index = environment_value("JOB_COMPLETION_INDEX");
  if (index.empty() || environment_value(meeting_variable).empty()) {
    throw Error("setup.meet"_id, "`meet` runs only in the Job that `fabricgate render --as job` prints");
  }
  const auto meeting = decode<Meeting>(environment_value(meeting_variable));
  if (meeting.version > Meeting().version)
    throw Error("setup.meet"_id, "the Job was rendered by a newer fabricgate than the agent in this image");
  if (meeting.nodes < 1 || meeting.ranks_per_node < 1)
    throw Error("setup.meet"_id, "the Job asks for no ranks: it needs at least 1 node and 1 rank per node");
  const std::string secret = take_secret();
  return index == "0" ? lead(meeting, secret) : listen_and_serve(secret, agent_port, meeting.wait_seconds);
}

}  // namespace fabricgate::node
