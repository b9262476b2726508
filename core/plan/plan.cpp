#include "plan/plan.hpp"

#include <numeric>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "model/nccl_algo.hpp"
#include "plan/inherited_env.hpp"
#include "plan/rank_env.hpp"

namespace fabricgate::plan {
namespace {

using Proves = Check::Proves;

int gpus_to_use(const PlanRequest& request, std::size_t node) {
  const int offered = static_cast<int>(request.nodes[node].cuda->devices.size());
  if (request.settings.ranks_per_node > offered) {
    throw Error("input.option"_id,
                "--ranks-per-node is " + std::to_string(*request.settings.ranks_per_node) + ", but " +
                    request.nodes[node].host + " has only " + counted(offered, "GPU"),
                "Lower --ranks-per-node: the nccl engine runs one rank on each GPU.");
  }
  return request.settings.ranks_per_node.value_or(offered);
}

bool spans_one_domain(const Selection& selection, const std::vector<std::size_t>& nodes) {
  const std::string& first = selection.on_nodes[nodes.front()].domain;
  return !first.empty() &&
         std::ranges::all_of(nodes, [&](std::size_t node) { return selection.on_nodes[node].domain == first; });
}

bool forbids_nvls(const Env& env, Collective collective) {
  return !allows_algorithm(algorithms_for(collective, value_of(env, "NCCL_ALGO")), "NVLS") ||
         trim(value_of(env, "NCCL_NVLS_ENABLE")) == "0";
}

Derivation derive(const PlanRequest& request, const PlannedJob& planned) {
  // The traffic stays inside a NIC that two GPUs share, and otherwise crosses the spines, which may be oversubscribed.
  if (planned.through_nics)
    return {.why_none = "the speed between a node's own NICs depends on the switches that join its rails"};
  const std::vector<std::size_t>& nodes = planned.nodes;
  JobShape shape{.fabric = request.selection.plugin->name(), .collective = request.check.collective};
  for (const std::size_t node : nodes) {
    shape.nodes.push_back(&request.nodes[node]);
    shape.detections.push_back(&request.selection.on_nodes[node]);
    shape.gpus_per_node = std::max(shape.gpus_per_node, gpus_to_use(request, node));
    // A check that tests an NVLink domain overrides the site's NVLS settings, so only the user's settings count for
    // that check.
    const Env env = request.check.proves == Proves::domain ? request.settings.env
                                                           : chosen_env(request.nodes[node], request.settings);
    shape.ring_only = shape.ring_only || forbids_nvls(env, shape.collective);
    shape.pxn_off = shape.pxn_off || turns_pxn_off(env) || crosses_rails(request.check, request.settings);
  }
  shape.one_domain = request.check.proves == Proves::domain || nodes.size() == 1 || !planned.domain_fabric.empty();
  const auto algorithm = request.settings.env.find("NCCL_ALGO");
  if (algorithm != request.settings.env.end() && lower(algorithm->second) != "ring")
    shape.not_ring = "NCCL_ALGO is set to " + algorithm->second;
  const Description& fabric = request.selection.plugin->description();
  const auto features =
      feature_env(fabric, request.selection.choice.parameters, request.check, static_cast<int>(nodes.size()));
  if (features && features->contains("NCCL_ALGO")) shape.not_ring = "the recipe requires " + features->at("NCCL_ALGO");
  // A vendor whose script sets the algorithm may end a job that has another.
  for (const std::size_t node : nodes) {
    const ScriptEnv script = script_env(request.nodes[node], fabric);
    const std::string own = value_of(script.env, "NCCL_ALGO");
    if (!own.empty() && lower(own) != "ring" && algorithm == request.settings.env.end())
      shape.not_ring = script.path + " sets NCCL_ALGO to " + own;
  }
  Derivation derived = derive_floor(shape, request.references);
  if (derived.floor && sweep_sizes(sweep_for(Engine::nccl, request.settings)).back() < derived_floor_from_bytes) {
    derived = {.why_none = "a derived floor applies only to sizes of 4 GiB or more",
               .line_rate_gbs = derived.line_rate_gbs};
  }
  return derived;
}

// The host engine connects the same-numbered NICs of all nodes. If one node cannot use a rail, no node uses that rail.
std::vector<Nic> host_rails(const PlanRequest& request, const PlannedJob& planned, std::size_t node) {
  const std::vector<std::size_t>& nodes = planned.nodes;
  // A captured node's NICs are not on this machine.
  const bool tests_own_nics = planned.through_nics && !request.nodes[node].captured;
  if (request.one_machine && request.selection.plugin->description().fallback && request.settings.nics.empty() &&
      !tests_own_nics) {
    return {{.name = "lo", .interface = "lo", .address = "127.0.0.1"}};
  }
  std::vector<Nic> rails;
  const std::vector<Nic>& own = request.selection.on_nodes[node].nics;
  for (std::size_t rail = 0; rail < own.size(); ++rail) {
    const auto has_rail = [&](std::size_t other) {
      const std::vector<Nic>& nics = request.selection.on_nodes[other].nics;
      return rail < nics.size() && nics[rail].usable;
    };
    if (std::ranges::all_of(nodes, has_rail)) rails.push_back(own[rail]);
  }
  return rails;
}

// An NCCL rank uses the NICs next to its GPU, so a job with one GPU on each node stays on one rail.
std::size_t rails_of(const PlanRequest& request, const Job& job) {
  if (job.spec().engine == Engine::host) return job.spec().nics.size();
  return std::min(request.selection.on_nodes[job.ranks.front().node].nics.size(),
                  static_cast<std::size_t>(job.spec().local_ranks));
}

// Whether detection reported an error and left no usable NIC.
bool has_no_working_nic(const Detection& detection) {
  return std::ranges::count(detection.findings, Severity::error, &Finding::severity) != 0 &&
         std::ranges::none_of(detection.nics, &Nic::usable);
}

Finding too_few_hosts(const PlanRequest& request, std::size_t node) {
  return {.id = "run.one-host"_id,
          .severity = Severity::warning,
          .message = request.check.name + " tests the links between hosts, but " + request.nodes[node].host +
                     " is the only host" + (request.nodes.size() > 1 ? " in its domain" : ""),
          .remedy = "Run this check on two nodes or more. For one node, use --check " +
                    default_nccl_check(request.check.collective).name +
                    (request.check.proves == Proves::network ? ", or --through-nics to test its NICs." : ".")};
}

int host_ranks_per_node(const Settings& settings, const PlannedJob& planned) {
  const int ranks = settings.ranks_per_node.value_or(planned.nodes.size() == 1 ? 2 : 1);
  return planned.through_nics ? std::max(ranks, 2) : ranks;
}

PlannedJob plan_job(const PlanRequest& request, const std::vector<std::size_t>& nodes) {
  PlannedJob planned{.nodes = nodes, .floors = request.floors};
  const Engine engine = request.check.engine;
  planned.through_nics = nodes.size() == 1 && goes_through_nics(request.check, request.settings);
  // A recipe's floor is for all of a node's NICs together, but here each GPU sends everything through its own.
  if (planned.through_nics && planned.floors.stated && planned.floors.stated->origin == FloorOrigin::recipe)
    planned.floors.stated.reset();
  if (nodes.size() == 1 && !planned.through_nics &&
      (request.check.proves == Proves::network || request.check.proves == Proves::domain)) {
    planned.findings.push_back(too_few_hosts(request, nodes.front()));
    return planned;
  }
  if (std::ranges::any_of(nodes,
                          [&](std::size_t node) { return has_no_working_nic(request.selection.on_nodes[node]); }))
    return planned;
  for (const Selection& companion : request.companions) {
    if (nodes.size() > 1 && spans_one_domain(companion, nodes)) planned.domain_fabric = companion.plugin->name();
  }
  if (engine == Engine::nccl) planned.floors.derived = derive(request, planned);

  Job job;
  std::map<Override, std::vector<std::string>> hosts_by_override;
  for (const std::size_t node : nodes) {
    const RankEnv given = engine == Engine::nccl
                              ? nccl_env(request, node, planned)
                              : RankEnv{.env = request.settings.env, .origins = request.settings.env_origins};
    for (const Override& one : given.overrides) hosts_by_override[one].push_back(request.nodes[node].host);
    planned.env_origins[node] = given.origins;
    RankLaunch launch{.env = given.env, .unset_env = given.unset, .library_folders = given.library_folders};
    RankSpec& spec = launch.spec;
    spec = {.engine = engine,
            .hang_seconds = request.settings.hang_seconds,
            .collective = request.check.collective,
            .cross_rail = crosses_rails(request.check, request.settings)};
    if (engine == Engine::nccl) {
      spec.local_ranks = gpus_to_use(request, node);
      const GpuVendor& vendor = request.selection.choice.gpu_vendors->of(request.nodes[node]);
      if (vendor.plugin != nullptr) spec.gpu_libraries = vendor.gpus.libraries;
    } else {
      spec.local_ranks = host_ranks_per_node(request.settings, planned);
      spec.provider = request.selection.plugin->description().provider;
      spec.nics = host_rails(request, planned, node);
      spec.secret = request.secret;
      spec.lanes = request.settings.lanes.value_or(0);
    }
    for (; spec.local_rank < spec.local_ranks; ++spec.local_rank) {
      spec.rank = static_cast<int>(job.ranks.size());
      job.ranks.push_back({.node = node, .launch = launch, .nics = given.nics});
    }
  }
  planned.overrides = report_overrides(hosts_by_override);
  const auto ranks = static_cast<int>(job.ranks.size());
  const Sweep sweep = fit_to_ranks(sweep_for(engine, request.settings), request.check.collective, ranks);
  for (Job::Rank& rank : job.ranks) {
    rank.launch.spec.ranks = ranks;
    rank.launch.spec.sweep = sweep;
  }
  const auto has_only_loopback = [&](const Job::Rank& rank) {
    const std::vector<Nic>& nics = rank.launch.spec.nics;
    return !request.one_machine && nodes.size() > 1 && request.settings.nics.empty() && nics.size() == 1 &&
           nics[0].interface == "lo";
  };
  if (job.ranks.size() == 1) {
    planned.findings.push_back({.id = "run.one-rank"_id,
                                .severity = Severity::warning,
                                .message = "the job has only one rank, so it would transfer no data"});
  } else if (const auto stranded = std::ranges::find_if(job.ranks, has_only_loopback); stranded != job.ranks.end()) {
    planned.findings.push_back(
        {.id = "port.no-address"_id,
         .node = request.nodes[stranded->node].host,
         .message = "only the loopback interface is up with an IP address, so other nodes cannot reach this node"});
  } else if (engine == Engine::host && job.spec().nics.empty()) {
    planned.findings.push_back(
        {.id = "nic.no-rail"_id,
         .message = "no rail works on all nodes: each compute NIC is missing or unusable on at least one node"});
  } else if (job.spec().cross_rail && (nodes.size() == 1 || rails_of(request, job) < 2)) {
    planned.findings.push_back(
        {.id = "rails.single"_id,
         .severity = Severity::warning,
         .message = std::string("--cross-rail has no path to test, because the job uses only one ") +
                    (nodes.size() == 1 ? "host" : "rail")});
  } else {
    planned.job = std::move(job);
  }
  return planned;
}

}  // namespace

bool crosses_rails(const Check& check, const Settings& settings) {
  return settings.cross_rail && check.collective == Collective::alltoall && check.proves != Proves::domain;
}

bool goes_through_nics(const Check& check, const Settings& settings) {
  return settings.through_nics && (check.proves == Proves::network || check.proves == Proves::provider);
}

const Env& logging_env() {
  static const Env env{{"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "INIT,BOOTSTRAP,ENV,NET,GRAPH,TUNING,NVLS"}};
  return env;
}

std::vector<PlannedJob> plan_check(const PlanRequest& request) {
  std::map<std::string, std::vector<std::size_t>> groups;
  for (std::size_t node = 0; node < request.nodes.size(); ++node) {
    groups[request.check.proves == Proves::domain ? request.selection.on_nodes[node].domain : ""].push_back(node);
  }
  std::vector<PlannedJob> jobs;
  jobs.reserve(groups.size());
  for (const auto& [domain, nodes] : groups) jobs.push_back(plan_job(request, nodes));
  return jobs;
}

}  // namespace fabricgate::plan
