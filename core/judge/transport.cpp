#include "judge/transport.hpp"

#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/proof.hpp"

namespace fabricgate {
namespace {

using Proves = Check::Proves;

constexpr const char* logging_remedy =
    "Run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,ENV,NET,GRAPH,TUNING,NVLS "
    "NCCL_DEBUG_FILE=DIR/nccl.%h.%p.log on two hosts or more, and keep every rank's file.";
constexpr const char* fallback_remedy =
    "Check that the job has the RDMA devices and their libraries, and that NCCL_IB_HCA and FI_PROVIDER suit them. "
    "Setting NCCL_NET turns a fallback into an error that names its cause.";

// One host is named only where it differs from the others.
std::optional<std::string> odd_host(const std::vector<std::string>& hosts, const Run& run) {
  std::set<std::string> logged;
  for (const Route& route : run.evidence.routes) logged.insert(route.hosts.begin(), route.hosts.end());
  const bool alone = std::set(hosts.begin(), hosts.end()).size() == 1 && logged.size() > 1;
  return alone ? std::optional(hosts.front()) : std::nullopt;
}

// The routes that took a fallback. Between nodes that only the network joins, the network that was set up was used.
std::vector<const Route*> fallback_routes(const Run& run, const TransportEvidence& evidence) {
  std::vector<const Route*> routes = evidence.routes();
  if (routes.empty() && run.evidence.nccl_nodes > 1) {
    for (const Route& chosen : run.chosen_networks) routes.push_back(&chosen);
  }
  std::erase_if(routes, [&](const Route* route) {
    return evidence.owner(*route) == nullptr || !evidence.owner(*route)->description().fallback;
  });
  return routes;
}

const Plugin* fallback_in_use(const Run& run, const TransportEvidence& evidence) {
  const auto routes = fallback_routes(run, evidence);
  return routes.empty() ? nullptr : evidence.owner(*routes.front());
}

void judge_proof(const Run& run, const Plugin& fabric, const TransportEvidence& evidence, bool broke,
                 Judgement& judgement) {
  const ProofOutcome outcome = evidence.prove(fabric);
  judgement.check.transport.proof = outcome.proof;
  judgement.check.transport.evidence = outcome.quotes;
  judgement.add(evidence.findings_of(fabric));
  if (outcome.proof == Proof::disproven) {
    const Plugin* fallback = fallback_in_use(run, evidence);
    const bool fell_back = fallback != nullptr && fallback != &fabric;
    const char* usual_remedy =
        fell_back ? fallback_remedy : "Check which fabric the nodes have, and the job's NCCL settings.";
    judgement.findings.push_back({.id = fell_back ? "transport.fallback" : "transport.mismatch",
                                  .node = odd_host(outcome.hosts, run),
                                  .message = "the run did not use " + fabric.name() + " throughout: " + outcome.reason,
                                  .remedy = outcome.remedy.empty() ? usual_remedy : outcome.remedy,
                                  .evidence = outcome.quotes});
  } else if (outcome.proof == Proof::unproven && !broke) {
    judgement.doubt({.id = "transport.unproven",
                     .message = fabric.name() + " is not proven: " + outcome.reason,
                     .remedy = outcome.remedy.empty() ? logging_remedy : outcome.remedy});
  }
  judgement.lacks_evidence = judgement.lacks_evidence || outcome.proof != Proof::proven;
}

void judge_fallback(const Run& run, const Plugin& fallback, const TransportEvidence& evidence, Judgement& judgement) {
  Finding finding{
      .id = "transport.fallback",
      .remedy = fallback_remedy + (" To test " + fallback.name() + " itself, give --fabric " + fallback.name() + ".")};
  std::vector<std::string> hosts;
  for (const Route* route : fallback_routes(run, evidence)) {
    hosts.insert(hosts.end(), route->hosts.begin(), route->hosts.end());
    finding.evidence.push_back(route->quotes.front());
  }
  finding.node = odd_host(hosts, run);
  finding.message = "traffic fell back to " + fallback.name() + (hosts.empty() ? "" : " on " + fold_hosts(hosts));
  judgement.findings.push_back(finding);
}

// With no fabric to prove, the logs must still show that nothing fell back.
void judge_visibility(const Run& run, const Claim& claim, const TransportEvidence& evidence, Judgement& judgement) {
  const std::string& observed = judgement.check.transport.observed;
  std::string gap = run.evidence.hosts == 1 && !claim.live ? "" : evidence.gap();
  if (gap.empty() && observed == "unknown") gap = "the log does not show what carried the traffic";
  if (gap.empty() && claim.check->proves != Proves::no_fallback) {
    return judgement.doubt(
        {.id = "transport.unproven",
         .message = claim.check->name + " needs a known fabric of class " + claim.check->fabric_class +
                    ", and the transport was " + observed,
         .remedy = "Give a run between hosts on such a fabric, or load its plugin with --plugin-dir."});
  }
  if (gap.empty()) return;
  Finding finding{.id = "transport.not-shown",
                  .severity = Severity::warning,
                  .message = "a fall back to sockets cannot be ruled out: " + gap,
                  .remedy = logging_remedy};
  if (claim.live || claim.check->proves != Proves::no_fallback) return judgement.doubt(finding);
  judgement.findings.push_back(finding);
}

void judge_nics(const Run& run, const Claim& claim, Judgement& judgement) {
  for (const auto& [host, intended] : claim.nics) {
    const auto found = run.devices_of_host.find(host);
    const std::set<std::string> used = found == run.devices_of_host.end() ? std::set<std::string>() : found->second;
    if (used == std::set(intended.begin(), intended.end())) continue;
    judgement.findings.push_back(
        {.id = "transport.wrong-nic",
         .node = host,
         .message = "the ranks used " + (used.empty() ? "no NIC" : join(used)) + ", not " + join(intended),
         .remedy = "Check the NICs' addresses, and the routes between them."});
  }
}

void judge_gdr(const Run& run, const Claim& claim, bool expected, Judgement& judgement) {
  TransportResult& transport = judgement.check.transport;
  std::uint64_t all = 0;
  std::uint64_t direct = 0;
  for (const Route& route : run.evidence.routes) {
    all += route.transport == "NET" ? route.connections : 0;
    direct += route.with_gdr;
  }
  if (all == 0) return;
  transport.gdr = direct == all ? "on" : direct == 0 ? "off" : "partial";
  transport.gdr_share = static_cast<double>(direct) / static_cast<double>(all);
  transport.ranks_without_gdr = run.ranks_lacking_gdr;
  if (direct == all || !expected) return;
  std::vector<std::string> hosts;
  for (const int rank : run.ranks_lacking_gdr) {
    if (run.host_of_rank.contains(rank)) hosts.push_back(run.host_of_rank.at(rank));
  }
  Finding finding{
      .id = direct == 0 ? "gdr.off" : "gdr.partial",
      .severity = claim.live && !run.ranks_with_gdr.empty() ? Severity::error : Severity::warning,
      .node = run.ranks_with_gdr.empty() ? std::nullopt : odd_host(hosts, run),
      .message = "no network connection uses GPUDirect RDMA, so all data passes through host memory",
      .remedy = "Check nvidia-peermem or DMA-BUF there, NCCL_NET_GDR_LEVEL, and how far each GPU is from its NIC.",
      .evidence = run.quotes_lacking_gdr};
  if (direct != 0) {
    finding.message = fmt::format("{} of {} network connections lack GPUDirect RDMA, on {} {} ({})", all - direct, all,
                                  run.ranks_lacking_gdr.size() == 1 ? "rank" : "ranks",
                                  fold_numbers(run.ranks_lacking_gdr), fold_hosts(hosts));
  }
  judgement.findings.push_back(finding);
}

// A training job may leave the network unused, so there a named fabric must hold only if something of its class ran.
bool must_prove(const Claim& claim, const TransportEvidence& evidence) {
  if (claim.fabric == nullptr) return false;
  if (claim.check->proves != Proves::no_fallback || !claim.live) return true;
  const auto elsewhere = [&](const Plugin* plugin) {
    return plugin->description().class_ != claim.check->fabric_class;
  };
  return claim.named && !evidence.routes().empty() && std::ranges::none_of(evidence.carriers(), elsewhere);
}

}  // namespace

void judge_transport(const Run& run, const Claim& claim, const Registry& registry, bool broke, Judgement& judgement) {
  const TransportEvidence evidence(run, judgement.check.gated_bytes, registry, claim.fabric);
  TransportResult& transport = judgement.check.transport;
  transport.observed = evidence.observed();
  transport.routes = run.evidence.routes;
  for (const Plugin& plugin : registry.plugins) {
    std::ranges::copy_if(evidence.findings_of(plugin), std::back_inserter(judgement.findings),
                         [](const Finding& finding) { return finding.id == "plugin.skipped"; });
  }
  if (must_prove(claim, evidence)) {
    judge_proof(run, *claim.fabric, evidence, broke, judgement);
  } else {
    for (const Route* route : evidence.routes()) transport.evidence.push_back(route->quotes.front());
    if (!broke) judge_visibility(run, claim, evidence, judgement);
  }
  const bool on_gpus = run.heading.engine == Engine::nccl;
  const Plugin* fallback = fallback_in_use(run, evidence);
  if (on_gpus && fallback != nullptr && transport.proof != Proof::disproven &&
      !(claim.named && claim.fabric == fallback)) {
    judge_fallback(run, *fallback, evidence, judgement);
  }
  if (!broke) judge_nics(run, claim, judgement);
  judge_gdr(run, claim, on_gpus && fallback == nullptr, judgement);
}

}  // namespace fabricgate
