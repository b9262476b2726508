#include "workflow/topo/topo.hpp"

#include "base/error.hpp"
#include "base/limit.hpp"
#include "judge/topology/readers.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

TopologySummary summarise(const topo::Topology& topology) {
  TopologySummary summary{
      .flat = topo::is_flat_guest(topology), .gpus = topology.gpus, .nics = topology.nics, .source = topology.source};
  for (const topo::Path level : topo::levels_of(topology)) summary.levels.push_back({.level = level});
  for (const topo::Device& gpu : topology.gpus) {
    const topo::Nearest nearest = topo::nearest_nics(topology, gpu);
    summary.nearest.push_back({.gpu = gpu.id(), .path = nearest.path});
    for (const topo::Device* nic : nearest.nics) summary.nearest.back().nics.push_back(nic->id());
    for (const topo::Device& nic : topology.nics) {
      summary.pairs.push_back({.gpu = gpu.id(), .nic = nic.id(), .path = topo::path_between(topology, gpu, nic)});
      for (GdrLevel& level : summary.levels) {
        if (topo::gets_gdr(topology, gpu, nic, level.level)) level.pairs.push_back(summary.pairs.back());
      }
    }
  }
  return summary;
}

}  // namespace

topo::Topology topology_of_node(const std::optional<std::string>& root, const config::Registry& registry,
                                const References& references) {
  // The fabrics' probes would only slow this down.
  const config::Registry gpus_only{.gpu_plugins = registry.gpu_plugins};
  config::Choices choices(gpus_only, std::nullopt, "", {});
  choices.requirements = std::make_shared<Requirements>(Requirements{.references = references});
  const cluster::SurveyOutcome surveyed = survey_local(root, gpus_only, choices);
  if (surveyed.findings.empty()) return judge::topology_from_facts(surveyed.nodes.front());
  const Finding& cause = surveyed.findings.front();
  throw Error(cause.id, cause.message, cause.remedy);
}

Document describe_topology(const topo::Topology& topology) {
  Limit{32768, "pairs of a GPU and a NIC"}.check(topology.source.empty() ? "the topology" : topology.source,
                                                 topology.gpus.size() * topology.nics.size());
  Document document{.topology = summarise(topology)};
  document.result.add(judge::topology_caveats(topology));
  document.result.record(Verdict::pass);
  return document;
}

}  // namespace fabricgate::workflow
