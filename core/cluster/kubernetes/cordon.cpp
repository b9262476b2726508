#include "cluster/kubernetes/cordon.hpp"

#include "cluster/kubernetes/fetch.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// One patch sets the cordon and the mark together. A null reason removes both.
std::string cordon_patch(const Json& reason) {
  Json patch;
  patch["metadata"]["annotations"][cordon_annotation] = reason;
  patch["spec"]["unschedulable"] = reason.is_null() ? Json() : Json(true);
  return dump(patch);
}

}  // namespace

void CordonScheduler::require_permission() {
  // kubectl reads a node before it patches it.
  const std::vector<Outcome> answers = kubectl_.run_all({{{"auth", "can-i", "get", "nodes", "--all-namespaces"}},
                                                         {{"auth", "can-i", "patch", "nodes", "--all-namespaces"}}});
  if (std::ranges::none_of(answers, [](const Outcome& answer) { return answer.output.starts_with("no"); })) return;
  throw Error("drain.not-permitted"_id, "--drain: this Kubernetes user may not get and patch nodes",
              "Bind the ClusterRole fabricgate-drain, as kubernetes/rbac.yaml shows. Or leave out --drain, and pass "
              "the commands in the report to an administrator.");
}

std::map<std::string, Outage> CordonScheduler::read_outages() {
  std::map<std::string, Outage> outages;
  for (const Node& node : fetch_nodes(kubectl_)) {
    if (!node.cordoned) continue;
    const bool ours = node.cordon_reason.starts_with(own_reason_prefix);
    outages[node.name] = {.state = "cordoned",
                          .reason = node.cordon_reason,
                          .ours = ours,
                          .blocks_agents = !ours && is_cordoned_off(node, wanted_nodes_),
                          .responds = node.ready};
  }
  return outages;
}

TextByNode CordonScheduler::drain(const TextByNode& reasons) {
  TextByNode patches;
  for (const auto& [node, reason] : reasons) patches[node] = cordon_patch(reason);
  return patch(patches);
}

TextByNode CordonScheduler::resume(const std::vector<std::string>& nodes) {
  TextByNode patches;
  for (const std::string& node : nodes) patches[node] = cordon_patch(nullptr);
  return patch(patches);
}

void CordonScheduler::admit_for_retest(const std::map<std::string, Outage>& nodes) {
  admitted_.emplace();
  for (const auto& [node, outage] : nodes) admitted_->insert(node);
}

TextByNode CordonScheduler::patch(const TextByNode& patches) const {
  std::vector<Call> calls;
  for (const auto& [node, text] : patches) {
    calls.push_back({.arguments = {"patch", "node/" + node, "--type=merge",
                                   std::string("--field-manager=") + own_field_manager, "--patch=" + text},
                     .retries = true});
  }
  const std::vector<Outcome> outcomes = kubectl_.run_all(calls);
  TextByNode errors;
  for (auto outcome = outcomes.begin(); const auto& [node, text] : patches) {
    if (!outcome->succeeded()) errors[node] = error_text(*outcome);
    ++outcome;
  }
  return errors;
}

}  // namespace fabricgate::cluster::kubernetes
