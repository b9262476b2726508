#include "judge/verdict/proof.hpp"

#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"

namespace fabricgate::judge {
namespace {

std::vector<LogMatch> lines_about_features(const Run& run, const Description& fabric) {
  std::vector<LogMatch> lines;
  for (const FabricFeature& feature : fabric.features) {
    for (const PatternMatch& match : run.pattern_matches) {
      if (!match.outside_run && has(feature.lines, match.pattern))
        lines.push_back({.pattern = match.pattern, .host = match.host, .quote = match.quote});
    }
  }
  return lines;
}

std::vector<int> ranks_outside(const Run& run, const std::vector<int>& present) {
  const std::set<int> known(present.begin(), present.end());
  std::vector<int> missing;
  for (int rank = 0; rank < run.evidence.ranks.value_or(0); ++rank) {
    if (!known.contains(rank)) missing.push_back(rank);
  }
  return missing;
}

void add_disproof(const Route& route, ProofOutcome& outcome) {
  outcome.reason += fmt::format("{}{} of {} on {} went over {}", outcome.reason.empty() ? "" : "; ",
                                counted(route.connections, "connection"), name_ranks(route.ranks),
                                route.hosts.empty() ? "unnamed hosts" : fold_hosts(route.hosts), describe_route(route));
  outcome.quotes.insert(outcome.quotes.end(), route.quotes.begin(), route.quotes.end());
  outcome.hosts.insert(outcome.hosts.end(), route.hosts.begin(), route.hosts.end());
}

}  // namespace

TransportEvidence::TransportEvidence(const Run& run, std::optional<std::uint64_t> gated_bytes,
                                     const config::Registry& registry, const config::Plugin* expected,
                                     Collective assumed)
    : run_(run), collective_(collective_of(run).value_or(assumed)) {
  Evidence evidence = run.evidence;
  evidence.collective = name_of(collective_);
  evidence.settings = run.settings;
  if (const auto chosen = run.algorithms.find(gated_bytes.value_or(0)); gated_bytes && chosen != run.algorithms.end()) {
    algorithms_ = chosen->second;
    for (const auto& [name, quote] : algorithms_) {
      evidence.algorithms.push_back(name);
      evidence.algorithm_quotes.push_back(quote);
    }
  }
  std::map<const config::Plugin*, Error> failures;
  for (const config::Plugin& plugin : registry.plugins) {
    plugins_.push_back(&plugin);
    evidence.lines = lines_about_features(run, plugin.description());
    try {
      assessments_[&plugin] = plugin.assess(evidence);
    } catch (const Error& error) {
      if (&plugin == expected) throw;
      failures.emplace(&plugin, error);
      assessments_[&plugin] = {.proof = Proof::unproven, .reason = error.what()};
      assessments_[&plugin].findings = {{.id = "plugin.skipped"_id,
                                         .severity = Severity::warning,
                                         .message = error.what(),
                                         .remedy = error.remedy()}};
    }
  }
  // The first plugin that fits a route owns it.
  std::ranges::stable_sort(plugins_, {}, [&](const config::Plugin* plugin) {
    return std::pair(plugin != expected, plugin->description().refines.empty());
  });
  for (const Route& route : run.evidence.routes) {
    if (route.transport == "NET" || route.span == Span::between_hosts) routes_.push_back(&route);
  }
  for (const config::Plugin* plugin : plugins_) {
    const auto owns = [&](const Route* route) { return owner(*route) == plugin; };
    if (assessments_[plugin].carried || std::ranges::any_of(routes_, owns)) carriers_.push_back(plugin);
    // A fabric that carried traffic matters to the verdict even if nobody asked for it, so a failure of its plugin is
    // fatal.
    if (has(carriers_, plugin) && failures.contains(plugin)) throw Error(failures.at(plugin));
  }
}

TransportEvidence::Fit TransportEvidence::own_fit(const config::Plugin& fabric, const Route& route) {
  Fit best = Fit::no;
  for (const Carrier& carrier : fabric.description().carriers) {
    if (!matches(carrier.network, route.network)) continue;
    Fit own = carrier.opaque ? Fit::opaque : Fit::yes;
    for (const auto& [wanted, seen] :
         {std::pair(carrier.provider, route.provider), {carrier.link_layer, route.link_layer}}) {
      if (!wanted.empty())
        own = std::max(own, seen.empty() ? Fit::detail_missing : matches(wanted, seen) ? Fit::yes : Fit::no);
    }
    if (carrier.opaque && !carrier.link_layer.empty() && route.link_layer.empty()) continue;
    best = std::min(best, own);
  }
  return best;
}

TransportEvidence::Fit TransportEvidence::fit(const config::Plugin& fabric, const Route& route) const {
  Fit best = own_fit(fabric, route);
  for (const config::Plugin* other : plugins_) {
    if (other->refines(fabric) && assessments_.at(other).proof != Proof::disproven)
      best = std::min(best, own_fit(*other, route));
  }
  return best;
}

const config::Plugin* TransportEvidence::owner(const Route& route) const {
  const auto found =
      std::ranges::find(plugins_, Fit::yes, [&](const config::Plugin* plugin) { return fit(*plugin, route); });
  return found == plugins_.end() ? nullptr : *found;
}

std::string TransportEvidence::observed() const {
  const bool other = std::ranges::any_of(routes_, [&](const Route* route) {
    return std::ranges::all_of(plugins_,
                               [&](const config::Plugin* plugin) { return fit(*plugin, *route) >= Fit::opaque; });
  });
  if (carriers_.size() + (other ? 1 : 0) > 1) return "mixed";
  if (other || !carriers_.empty()) return other ? "other" : carriers_.front()->name();
  return routes_.empty() && run_.evidence.hosts == 1 ? "intranode" : "unknown";
}

std::optional<ProofOutcome> TransportEvidence::find_disproof(const config::Plugin& fabric) const {
  ProofOutcome outcome{Proof::disproven};
  if (const Assessment& own = assessments_.at(&fabric); own.proof == Proof::disproven) outcome.remedy = own.remedy;
  for (const Route* route : routes_) {
    if (!fabric.description().carriers.empty() && fit(fabric, *route) == Fit::no) add_disproof(*route, outcome);
  }
  if (!outcome.reason.empty()) return outcome;
  for (const PatternMatch& match : run_.pattern_matches) {
    if (match.host.empty() || !has(fabric.description().forbidden_banners, match.pattern)) continue;
    if (outcome.quotes.empty()) outcome.quotes.push_back(match.quote);
    outcome.hosts.push_back(match.host);
  }
  if (!outcome.hosts.empty()) {
    outcome.reason = "the log of " + fold_hosts(outcome.hosts) + " has a line that rules out this fabric";
    return outcome;
  }
  for (const auto& [plugin, assessment] : assessments_) {
    const bool is_rival = assessment.carried && !plugin->refines(fabric) && !fabric.refines(*plugin);
    if (plugin == &fabric ? assessment.proof != Proof::disproven : !is_rival) continue;
    if (plugin == &fabric)
      return ProofOutcome{.proof = Proof::disproven,
                          .reason = assessment.reason,
                          .remedy = assessment.remedy,
                          .quotes = assessment.quotes};
    return ProofOutcome{.proof = Proof::disproven,
                        .reason = plugin->name() + " carried traffic between the hosts",
                        .quotes = assessment.quotes};
  }
  return std::nullopt;
}

std::optional<ProofOutcome> TransportEvidence::find_path_around_nics() const {
  ProofOutcome outcome{.proof = Proof::disproven,
                       .remedy =
                           "Do not set NCCL_P2P_DISABLE, NCCL_SHM_DISABLE or NCCL_NVLS_ENABLE with --env or in "
                           "the recipe, because this test sets them itself."};
  for (const Route& route : run_.evidence.routes) {
    if (route.transport == "P2P" || route.transport == "SHM") add_disproof(route, outcome);
  }
  // NVLS logs no connections.
  const auto nvls =
      std::ranges::find_if(algorithms_, [](const Algorithm& one) { return one.name.starts_with("NVLS"); });
  if (outcome.reason.empty() && nvls != algorithms_.end()) {
    outcome.reason = "the algorithm " + nvls->name + " sent the data over NVLink";
    outcome.quotes = {nvls->quote};
  }
  return outcome.reason.empty() ? std::nullopt : std::optional(outcome);
}

std::string TransportEvidence::gap() const {
  if (run_.logged_ranks.empty() && run_.evidence.routes.empty()) return "no rank's log shows how it connected";
  if (!run_.evidence.ranks) return "the log does not show how many ranks there were";
  if (const auto missing = ranks_outside(run_, run_.logged_ranks); !missing.empty()) {
    return "no log shows that " + name_ranks(missing) + " finished connecting";
  }
  if (!run_.awaited_ranks.empty()) return "the log of " + name_ranks(run_.awaited_ranks) + " shows no connection";
  return missing_point_to_point();
}

// A collective of sends and receives is proven only by its own connections, and not by NCCL's rings and trees.
std::string TransportEvidence::missing_point_to_point() const {
  if (run_.heading.engine != Engine::nccl || !traits_of(collective_).point_to_point || run_.evidence.hosts == 1)
    return "";
  const PointToPoint& own = run_.point_to_point;
  std::set<std::string> unlinked;
  for (const auto& [rank, host] : run_.host_of_rank) {
    if (!own.linked_hosts.contains(host)) unlinked.insert(host);
  }
  if (!unlinked.empty()) {
    return "no send or receive connection to another host is logged on " +
           fold_hosts({unlinked.begin(), unlinked.end()});
  }
  if (own.awaited_ranks.empty()) return "";
  return "the log of " + name_ranks(own.awaited_ranks) + " shows no send or receive connection over the network";
}

std::string TransportEvidence::missing_banner(const config::Plugin& fabric) const {
  if (run_.heading.engine != Engine::nccl) return "";
  for (const std::string& banner : fabric.description().expected_banners) {
    std::vector<int> showing;
    for (const PatternMatch& match : run_.pattern_matches) {
      if (match.pattern == banner) showing.insert(showing.end(), match.ranks.begin(), match.ranks.end());
    }
    if (const auto missing = ranks_outside(run_, showing); !missing.empty()) {
      return "the log of " + name_ranks(missing) + " lacks the line \"" + banner + "\"";
    }
  }
  return "";
}

std::string TransportEvidence::missing_connection() const {
  if (run_.evidence.hosts == 1) return run_.heading.engine == Engine::host ? "" : "all the ranks were on one host";
  std::set<std::string> unconnected;
  for (const auto& [name, host] : run_.host_logs) {
    if (!host.ranks.empty()) unconnected.insert(name);
  }
  for (const Route* route : routes_) {
    if (route->span == Span::within_host) continue;
    for (const std::string& host : route->hosts) unconnected.erase(host);
  }
  return unconnected.empty()
             ? ""
             : "no connection to another host is logged on " + fold_hosts({unconnected.begin(), unconnected.end()});
}

std::string TransportEvidence::missing_network_ranks() const {
  std::vector<int> connected;
  if (run_.heading.engine == Engine::nccl && traits_of(collective_).point_to_point) {
    connected.assign(run_.point_to_point.network_ranks.begin(), run_.point_to_point.network_ranks.end());
  } else {
    for (const Route* route : routes_) connected.insert(connected.end(), route->ranks.begin(), route->ranks.end());
  }
  const std::vector<int> missing = ranks_outside(run_, connected);
  return missing.empty() ? "" : "the log of " + name_ranks(missing) + " shows no connection through a NIC";
}

std::string TransportEvidence::find_doubt(const config::Plugin& fabric) const {
  if (std::string missing = gap(); !missing.empty()) return missing;
  const Assessment& assessment = assessments_.at(&fabric);
  if (assessment.proof == Proof::unproven) return assessment.reason;
  for (const Route& route : run_.evidence.routes) {
    if (has(routes_, &route)) {
      if (fit(fabric, route) != Fit::yes &&
          (assessment.proof != Proof::proven || !fabric.description().carriers.empty())) {
        return "the log does not show which fabric was used by " + describe_route(route);
      }
    } else if (const config::Plugin* other = owner(route);
               route.span == Span::unknown && other != nullptr && other != &fabric) {
      return "the log does not show whether " + describe_route(route) + " stayed within a host";
    }
  }
  return missing_banner(fabric);
}

ProofOutcome TransportEvidence::prove(const config::Plugin& fabric) const {
  return prove_or_refine(fabric, &TransportEvidence::prove_between_hosts);
}

ProofOutcome TransportEvidence::prove_within_host(const config::Plugin& fabric) const {
  return prove_or_refine(fabric, &TransportEvidence::prove_through_nics);
}

ProofOutcome TransportEvidence::prove_or_refine(const config::Plugin& fabric, Prover prover) const {
  ProofOutcome outcome = (this->*prover)(fabric);
  for (const config::Plugin* other : plugins_) {
    if (outcome.proof != Proof::unproven || !other->refines(fabric)) continue;
    if (ProofOutcome refined = (this->*prover)(*other); refined.proof == Proof::proven) return refined;
  }
  return outcome;
}

ProofOutcome TransportEvidence::prove_between_hosts(const config::Plugin& fabric) const {
  return conclude(fabric, assessments_.at(&fabric).proof == Proof::proven ? "" : missing_connection());
}

ProofOutcome TransportEvidence::prove_through_nics(const config::Plugin& fabric) const {
  if (auto disproof = find_path_around_nics()) return *disproof;
  return conclude(fabric, missing_network_ranks());
}

ProofOutcome TransportEvidence::conclude(const config::Plugin& fabric, const std::string& unconnected) const {
  if (auto disproof = find_disproof(fabric)) return *disproof;
  const Assessment& assessment = assessments_.at(&fabric);
  std::string doubt = find_doubt(fabric);
  if (doubt.empty()) doubt = unconnected;
  if (!doubt.empty() || assessment.proof == Proof::unproven) {
    return {.proof = Proof::unproven, .reason = doubt, .remedy = doubt == assessment.reason ? assessment.remedy : ""};
  }
  ProofOutcome outcome{.proof = Proof::proven, .quotes = assessment.quotes};
  for (const std::string& banner : fabric.description().expected_banners) {
    const auto seen = std::ranges::find(run_.pattern_matches, banner, &PatternMatch::pattern);
    if (seen != run_.pattern_matches.end()) outcome.quotes.push_back(seen->quote);
  }
  for (const Route* route : routes_) outcome.quotes.push_back(route->quotes.front());
  return outcome;
}

}  // namespace fabricgate::judge
