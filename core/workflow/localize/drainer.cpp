#include "workflow/localize/drainer.hpp"

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/removal.hpp"

namespace fabricgate::workflow {
namespace {

using NodeList = std::vector<std::string>;

std::string listed_nodes(const NodeList& nodes) {
  return fold_hosts(nodes, 64);
}

// As in "gpu03 is" and "gpu[03-04] are".
std::string nodes_are(const NodeList& nodes) {
  return listed_nodes(nodes) + (nodes.size() == 1 ? " is" : " are");
}

// As in "gpu03 is drained (bad fan); gpu[05-06] are cordoned".
std::string describe_outages(const NodeList& nodes, const std::map<std::string, cluster::Outage>& outages) {
  std::map<std::string, NodeList> nodes_by_state;
  for (const std::string& node : nodes) {
    const cluster::Outage& outage = outages.at(node);
    nodes_by_state[outage.state + (outage.reason.empty() ? "" : " (" + outage.reason + ")")].push_back(node);
  }
  std::vector<std::string> parts;
  for (const auto& [state, alike] : nodes_by_state) parts.push_back(nodes_are(alike) + " " + state);
  return join(parts, "; ");
}

bool has_error_on(const Result& result, const std::string& node) {
  return std::ranges::any_of(result.findings, [&](const Finding& finding) {
    return finding.severity == Severity::error &&
           (finding.node == node || std::ranges::count(finding.places, node, &Spot::node) != 0);
  });
}

}  // namespace

// When many nodes fail at once, the cause is more often shared, such as a switch or a wrong expectation.
std::size_t default_drain_limit(std::size_t nodes) {
  return std::clamp<std::size_t>(nodes / 4, 1, 4);
}

std::set<std::string> suspects_in(const Localization& earlier) {
  std::set<std::string> nodes(earlier.undecided.begin(), earlier.undecided.end());
  for (const FaultyNode& fault : earlier.faulty) nodes.insert(fault.node);
  nodes.insert(earlier.drained.begin(), earlier.drained.end());
  return nodes;
}

void Drainer::prepare(cluster::Launcher& launcher, const plan::Request& request) {
  if (!options_.enabled && !suspects_) return;
  scheduler_ = launcher.scheduler(request);
  if (scheduler_ == nullptr) {
    if (options_.enabled) refuse_option("drain", "it needs --launcher slurm or kubernetes");
    return;
  }
  launcher_ = scheduler_->name();
  if (options_.enabled) scheduler_->require_permission();
  if (!suspects_) return;
  outages_ = scheduler_->read_outages();
  require_testable();
  std::map<std::string, cluster::Outage> admitted = outages_;
  std::erase_if(admitted, [&](const auto& entry) { return !entry.second.ours || !is_suspect(entry.first); });
  scheduler_->admit_for_retest(admitted);
}

void Drainer::require_testable() const {
  NodeList theirs;
  NodeList silent;
  NodeList ours;
  for (const auto& [node, outage] : outages_) {
    if (!is_suspect(node)) continue;
    if (outage.ours && !outage.responds) {
      silent.push_back(node);
    } else if (outage.blocks_agents) {
      (outage.ours ? ours : theirs).push_back(node);
    }
  }
  const std::string cannot = "the retest cannot start: ";
  if (!theirs.empty()) {
    throw Error("drain.blocks-retest"_id, cannot + describe_outages(theirs, outages_) + ", and not by fabricgate",
                "Ask whoever did that. If they agree, run " + how_to_resume(theirs) + " and retest.");
  }
  if (!ours.empty() && !options_.enabled) {
    throw Error("drain.blocks-retest"_id, cannot + describe_outages(ours, outages_) + ", and Slurm starts no job there",
                "Add --drain, which keeps a node out of service until the retest clears it. Or first run " +
                    how_to_resume(ours) + ".");
  }
  if (silent.empty()) return;
  if (silent.size() == suspects_->size()) {
    throw Error("drain.blocks-retest"_id, cannot + nodes_are(silent) + " out of service and not responding",
                "Check that the node is on and that its slurmd or kubelet runs. Then retest.");
  }
  announce_(nodes_are(silent) + " not responding, and will stay out of service untested");
}

std::string Drainer::why_not_to_act(const Result& launch, const Result& result, const Localization& found) const {
  if (launch.verdict == Verdict::error || result.verdict == Verdict::error) return "the run ended in an error";
  if (!found.complete) return "the run did not finish";
  const std::size_t nodes = found.healthy.size() + found.faulty.size() + found.undecided.size();
  if (found.carried_over.size() == nodes && found.trials.empty()) return "no node was tested";
  const auto limit = options_.most_nodes ? static_cast<std::size_t>(*options_.most_nodes) : default_drain_limit(nodes);
  if (found.faulty.size() <= limit) return "";
  return std::to_string(found.faulty.size()) + " nodes are faulty, and --max-drain is " + std::to_string(limit) +
         (options_.most_nodes ? "" : " by default");
}

void Drainer::act(const Result& launch, Result& result, Localization& found) {
  if (scheduler_ == nullptr || found.dry_run || result.dry_run) return;
  NodeList cleared;
  std::ranges::copy_if(found.healthy, std::back_inserter(cleared), [&](const std::string& node) {
    return is_suspect(node) && outages_.contains(node) && !has(found.carried_over, node) &&
           !has_error_on(launch, node) && !has_error_on(result, node);
  });
  const std::string objection = why_not_to_act(launch, result, found);
  if (options_.enabled && objection.empty()) {
    change_nodes(found.faulty, cleared, result);
  } else if (options_.enabled && (!found.faulty.empty() || !cleared.empty())) {
    result.add({{.id = "drain.skipped"_id,
                 .severity = Severity::warning,
                 .message = "no node was drained or resumed, because " + objection}});
  }
  std::erase_if(cleared, [&](const std::string& node) { return !is_ours(node); });
  if (!cleared.empty() && found.complete && std::max(launch.verdict, result.verdict) != Verdict::error) {
    result.add({{.id = "drain.not-resumed"_id,
                 .severity = Severity::warning,
                 .message = nodes_are(cleared) + " healthy again, but still out of service",
                 .remedy = "Run " + how_to_resume(cleared) + "."}});
  }
  record(found);
}

void Drainer::change_nodes(const std::vector<FaultyNode>& faulty, const NodeList& cleared, Result& result) try {
  if (faulty.empty() && cleared.empty()) return;
  // Somebody may have drained a node since the run began.
  outages_ = scheduler_->read_outages();
  NodeList theirs = cleared;
  for (const FaultyNode& fault : faulty) theirs.push_back(fault.node);
  std::erase_if(theirs, [&](const std::string& node) { return !outages_.contains(node) || is_ours(node); });
  if (!theirs.empty()) {
    result.add(
        {{.id = "drain.not-ours"_id,
          .severity = Severity::warning,
          .message = describe_outages(theirs, outages_) + ", and not by fabricgate, so that was left as it is"}});
  }
  drain(faulty, result);
  resume(cleared, result);
} catch (const Error& error) {
  result.add({{.id = "drain.failed"_id, .severity = Severity::warning, .message = error.what()}});
}

void Drainer::drain(const std::vector<FaultyNode>& faulty, Result& result) {
  cluster::TextByNode reasons;
  for (const FaultyNode& fault : faulty) {
    const std::string reason = drain_reason(fault);
    // A retest may have found another faulty part in a node of ours.
    if (!outages_.contains(fault.node) || (is_ours(fault.node) && outages_.at(fault.node).reason != reason))
      reasons[fault.node] = reason;
  }
  const cluster::TextByNode errors = scheduler_->drain(reasons);
  for (const auto& [node, reason] : reasons) {
    if (errors.contains(node)) {
      result.add({{.id = "drain.failed"_id,
                   .severity = Severity::warning,
                   .message = "could not take " + node + " out of service: " + errors.at(node)}});
    } else {
      outages_[node] = {.reason = reason, .ours = true};
    }
  }
  for (const FaultyNode& fault : faulty) {
    if (!is_ours(fault.node)) continue;
    result.add(
        {{.id = "drain.drained"_id,
          .severity = Severity::info,
          .message = fault.node + " is out of service, with the reason \"" + outages_.at(fault.node).reason + "\""}});
  }
}

void Drainer::resume(NodeList cleared, Result& result) {
  std::erase_if(cleared, [&](const std::string& node) { return !is_ours(node); });
  const cluster::TextByNode errors = scheduler_->resume(cleared);
  for (const std::string& node : cleared) {
    if (errors.contains(node)) {
      result.add({{.id = "drain.failed"_id,
                   .severity = Severity::warning,
                   .message = "could not put " + node + " back in service: " + errors.at(node)}});
    } else {
      outages_.erase(node);
      resumed_.push_back(node);
    }
  }
  if (resumed_.empty()) return;
  result.add({{.id = "drain.resumed"_id,
               .severity = Severity::info,
               .message = nodes_are(resumed_) + " healthy again, and back in service"}});
}

void Drainer::record(Localization& found) const {
  if (launcher_.empty() || found.dry_run) return;
  std::vector<FaultyNode> in_service;
  std::set<std::string> ours = suspects_.value_or(std::set<std::string>());
  for (const FaultyNode& fault : found.faulty) {
    ours.insert(fault.node);
    if (!outages_.contains(fault.node)) in_service.push_back(fault);
  }
  std::erase_if(ours, [&](const std::string& node) { return !is_ours(node); });
  found.drained.assign(ours.begin(), ours.end());
  found.resumed = resumed_;
  found.commands = removal_commands(in_service, launcher_);
}

std::string Drainer::how_to_resume(const NodeList& nodes) const {
  return "`" + resume_command(nodes, launcher_) + "`";
}

}  // namespace fabricgate::workflow
