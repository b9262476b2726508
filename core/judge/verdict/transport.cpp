#include "judge/verdict/transport.hpp"

#include <set>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/verdict/features.hpp"
#include "judge/verdict/gpu_paths.hpp"
#include "judge/verdict/nics.hpp"
#include "judge/verdict/proof.hpp"
#include "judge/verdict/similar_hosts.hpp"

namespace fabricgate::judge {
namespace {

using Proves = Check::Proves;

// The host to blame: the only one in `hosts`, provided that other hosts logged connections too.
std::optional<std::string> odd_host(const std::vector<std::string>& hosts, const Run& run) {
  std::set<std::string> logged;
  for (const Route& route : run.evidence.routes) logged.insert(route.hosts.begin(), route.hosts.end());
  const bool alone = std::set(hosts.begin(), hosts.end()).size() == 1 && logged.size() > 1;
  return alone ? std::optional(hosts.front()) : std::nullopt;
}

bool uses_network(const Run& run) {
  return run.evidence.nccl_nodes > 1 || std::ranges::count(run.evidence.routes, "NET", &Route::transport) != 0;
}

bool is_fallback(const Route& route, const TransportEvidence& evidence) {
  const config::Plugin* owner = evidence.owner(route);
  return owner != nullptr && owner->description().fallback;
}

// The routes that used a fallback such as sockets. If the job needs the network, this includes a fallback network that
// a process only set up, because the job may have broken before it logged a connection.
std::vector<const Route*> fallback_routes(const Run& run, const TransportEvidence& evidence) {
  std::vector<const Route*> routes = evidence.routes();
  std::set<std::string> connected;
  for (const Route* route : routes) connected.insert(route->hosts.begin(), route->hosts.end());
  const auto is_connected = [&](const std::string& host) { return connected.contains(host); };
  for (const Route& chosen : run.chosen_networks) {
    if (uses_network(run) && !std::ranges::all_of(chosen.hosts, is_connected)) routes.push_back(&chosen);
  }
  std::erase_if(routes, [&](const Route* route) { return !is_fallback(*route, evidence); });
  return routes;
}

std::set<std::string> fallback_hosts(const Run& run, const TransportEvidence& evidence) {
  std::set<std::string> hosts;
  for (const Route* route : fallback_routes(run, evidence)) hosts.insert(route->hosts.begin(), route->hosts.end());
  std::erase_if(hosts, [&](const std::string& host) {
    return host.empty() ||
           (run.host_logs.contains(host) && run.host_logs.at(host).ranks.empty() && !run.host_of_rank.empty());
  });
  return hosts;
}

// Adds the finding once for each host that fell back, if some other host chose a real fabric. Otherwise adds it once,
// and names no host.
void add_fallback(Finding finding, const Run& run, const TransportEvidence& evidence, Judgement& judgement) {
  const std::set<std::string> fell_back = fallback_hosts(run, evidence);
  std::vector<std::string> others;
  for (const std::vector<Route>* routes : {&run.chosen_networks, &run.evidence.routes}) {
    for (const Route& route : *routes) {
      if (route.transport != "NET" || is_fallback(route, evidence)) continue;
      std::ranges::copy_if(route.hosts, std::back_inserter(others),
                           [&](const std::string& host) { return !host.empty() && !fell_back.contains(host); });
    }
  }
  if (others.empty() || fell_back.empty()) return judgement.findings.push_back(finding);
  finding.message += ", unlike on " + fold_hosts(others);
  for (const std::string& host : fell_back) {
    finding.node = host;
    judgement.findings.push_back(finding);
  }
}

const config::Plugin* fallback_in_use(const Run& run, const TransportEvidence& evidence) {
  const auto routes = fallback_routes(run, evidence);
  return routes.empty() ? nullptr : evidence.owner(*routes.front());
}

// Empty for the default remedy, which turns NCCL's log on.
std::string remedy_for_gap(const Run& run) {
  if (!run.logs_info) return "";
  return "Give the whole log of every rank, from two hosts or more. NCCL_DEBUG_FILE=DIR/nccl.%h.%p.log keeps the "
         "ranks' "
         "lines apart. If NCCL_DEBUG_SUBSYS is set, it must include INIT.";
}

void judge_proof(const Run& run, const Criteria& criteria, const TransportEvidence& evidence, bool broke,
                 Judgement& judgement) {
  const config::Plugin& fabric = *criteria.fabric;
  const ProofOutcome outcome = criteria.through_nics ? evidence.prove_within_host(fabric) : evidence.prove(fabric);
  judgement.check.transport.proof = outcome.proof;
  judgement.check.transport.evidence = outcome.quotes;
  judgement.add(evidence.assessment_of(fabric).findings);
  if (outcome.proof == Proof::disproven) {
    const config::Plugin* fallback = fallback_in_use(run, evidence);
    const bool fell_back = fallback != nullptr && fallback != &fabric;
    Finding finding{.id = fell_back ? "transport.fallback"_id : "transport.mismatch"_id,
                    .message = "the run did not use " + fabric.name() + " throughout: " + outcome.reason,
                    .remedy = outcome.remedy,
                    .evidence = outcome.quotes};
    if (fell_back) {
      add_fallback(finding, run, evidence, judgement);
    } else {
      finding.node = odd_host(outcome.hosts, run);
      judgement.findings.push_back(finding);
    }
  } else if (outcome.proof == Proof::unproven && !broke) {
    judgement.doubt({.id = "transport.unproven"_id,
                     .message = fabric.name() + " is not proven: " + outcome.reason,
                     .remedy = outcome.remedy.empty() ? remedy_for_gap(run) : outcome.remedy});
  }
  judgement.lacks_evidence = judgement.lacks_evidence || outcome.proof != Proof::proven;
}

void judge_fallback(const Run& run, const config::Plugin& fallback, const TransportEvidence& evidence,
                    Judgement& judgement) {
  Finding finding{
      .id = "transport.fallback"_id,
      .remedy =
          "Check that the job has the RDMA devices and their libraries, and that NCCL_IB_HCA and FI_PROVIDER "
          "match them. Setting NCCL_NET turns a fallback into an error that names its cause. To test " +
          fallback.name() + " itself, give --fabric " + fallback.name() + "."};
  for (const Route* route : fallback_routes(run, evidence)) finding.evidence.push_back(route->quotes.front());
  const std::set<std::string> hosts = fallback_hosts(run, evidence);
  finding.message = "traffic fell back to " + fallback.name() +
                    (hosts.empty() ? "" : " on " + fold_hosts({hosts.begin(), hosts.end()}));
  add_fallback(finding, run, evidence, judgement);
}

// With no fabric to prove, the logs must still show that nothing fell back.
void judge_visibility(const Run& run, const Criteria& criteria, const TransportEvidence& evidence,
                      Judgement& judgement) {
  const std::string& observed = judgement.check.transport.observed;
  std::string gap = run.evidence.hosts == 1 && !criteria.live ? "" : evidence.gap();
  if (gap.empty() && observed == "unknown") gap = "the log does not show what carried the traffic";
  if (gap.empty() && criteria.check->proves != Proves::no_fallback) {
    return judgement.doubt(
        {.id = "transport.unproven"_id,
         .message = criteria.check->name + " needs a known fabric of class " + criteria.check->fabric_class +
                    ", and the transport was " + observed,
         .remedy =
             "Give a run between hosts on a fabric of that class, or load the fabric's plugin with --plugin-dir."});
  }
  if (gap.empty()) return;
  Finding finding{.id = "transport.not-shown"_id,
                  .severity = Severity::warning,
                  .message = "a fallback to sockets cannot be ruled out: " + gap,
                  .remedy = remedy_for_gap(run)};
  if (criteria.live || criteria.check->proves != Proves::no_fallback) return judgement.doubt(finding);
  judgement.findings.push_back(finding);
}

// If a network plugin fails to load or start, NCCL continues on a built-in network without any warning.
void judge_plugin(const Run& run, Judgement& judgement) {
  const Severity severity = uses_network(run) ? Severity::error : Severity::info;
  std::vector<Finding> findings;
  for (const auto& [name, host] : run.host_logs) {
    if (!host.unused_plugin || host.ranks.empty()) continue;
    findings.push_back({.id = "transport.plugin-unused"_id,
                        .severity = severity,
                        .node = name,
                        .message = "NCCL_NET_PLUGIN asks for " + host.unused_plugin->name +
                                   ", but NCCL used its built-in " + host.unused_plugin->network + " network",
                        .evidence = host.unused_plugin->quotes});
  }
  add_host_findings(std::move(findings), run, judgement);
}

// By default NCCL keeps an all-to-all on its rails, and a user's setting can make it do so even with --cross-rail.
void judge_rail_crossing(const Run& run, Judgement& judgement) {
  const PointToPoint& connections = run.point_to_point;
  if (connections.crosses_rails && !connections.relayed) return;
  Finding finding{.id = "rails.not-crossed"_id, .message = "the paths between rails were not tested: "};
  if (connections.relayed) {
    finding.message += "NCCL kept the traffic on its rails, by relaying it through other GPUs (PXN)";
    finding.evidence = {*connections.relayed};
  } else {
    finding.message += "no connection in NCCL's log joins NICs of different rails";
  }
  judgement.doubt(finding);
}

// The fabric whose network every process set up, if they are on several hosts that no NVLink joins. Otherwise null.
const config::Plugin* fabric_set_up(const Run& run, const TransportEvidence& evidence) {
  const auto spans_hosts = [](const Clique& clique) { return clique.multi_node == true; };
  if (run.chosen_networks.size() != 1 || std::ranges::any_of(run.evidence.cliques, spans_hosts)) return nullptr;
  const Route& network = run.chosen_networks.front();
  const bool on_several = std::set(network.hosts.begin(), network.hosts.end()).size() > 1;
  return on_several && !is_fallback(network, evidence) ? evidence.owner(network) : nullptr;
}

// Whether the run must prove `criteria.fabric`. A live `no_fallback` check runs like a training job, which may never
// use the network. That check needs a proof only if the user named the fabric, traffic crossed hosts, and no fabric of
// another class carried any of the traffic.
bool must_prove(const Criteria& criteria, const TransportEvidence& evidence) {
  if (criteria.fabric == nullptr) return false;
  if (criteria.check->proves != Proves::no_fallback || !criteria.live) return true;
  const auto elsewhere = [&](const config::Plugin* plugin) {
    return plugin->description().class_ != criteria.check->fabric_class;
  };
  return criteria.named && !evidence.routes().empty() && std::ranges::none_of(evidence.carriers(), elsewhere);
}

}  // namespace

void judge_transport(const Run& run, const Criteria& criteria, const config::Registry& registry, bool broke,
                     Judgement& judgement) {
  const TransportEvidence evidence(run, judgement.check.gated_bytes, registry, criteria.fabric,
                                   criteria.check->collective);
  TransportResult& transport = judgement.check.transport;
  transport.observed = evidence.observed();
  transport.routes = run.evidence.routes;
  for (const config::Plugin& plugin : registry.plugins) {
    std::ranges::copy_if(evidence.assessment_of(plugin).findings, std::back_inserter(judgement.findings),
                         [](const Finding& finding) { return finding.id == "plugin.skipped"_id; });
  }
  const bool on_gpus = run.heading.engine == Engine::nccl;
  if (on_gpus && !(criteria.named && criteria.fabric->description().fallback)) judge_plugin(run, judgement);
  if (must_prove(criteria, evidence)) {
    judge_proof(run, criteria, evidence, broke, judgement);
  } else {
    for (const Route* route : evidence.routes()) transport.evidence.push_back(route->quotes.front());
    if (!broke) judge_visibility(run, criteria, evidence, judgement);
  }
  const config::Plugin* fallback = fallback_in_use(run, evidence);
  if (on_gpus && fallback != nullptr && transport.proof != Proof::disproven &&
      !(criteria.named && criteria.fabric == fallback)) {
    judge_fallback(run, *fallback, evidence, judgement);
  }
  if (on_gpus) {
    judge_listed_nics(run, criteria, judgement);
    judge_paths_within_hosts(run, judgement);
    if (run.heading.cross_rail && !broke && run.evidence.hosts != 1) judge_rail_crossing(run, judgement);
  } else if (!broke) {
    judge_used_nics(run, criteria, judgement);
  }
  judge_gdr(run, on_gpus && fallback == nullptr, judgement);
  judge_features(run, criteria, registry, evidence, broke, judgement);
  // Lines with no table cannot pass, so naming the fabric that they set up claims no more than they show.
  if (const config::Plugin* chosen = fabric_set_up(run, evidence);
      transport.observed == "unknown" && !run.table && chosen != nullptr)
    transport.observed = chosen->name();
}

}  // namespace fabricgate::judge
