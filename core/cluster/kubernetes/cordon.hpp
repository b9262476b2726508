// Cordons and uncordons nodes. An annotation marks our cordons, and holds the reason.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/node_choice.hpp"
#include "cluster/launchers/scheduler.hpp"

namespace fabricgate::cluster::kubernetes {

// A retest changes no node here, because its pods can tolerate a cordon.
class CordonScheduler : public Scheduler {
 public:
  // Both arguments must outlive this object.
  CordonScheduler(const Kubectl& kubectl, const NodeRequest& wanted_nodes)
      : kubectl_(kubectl), wanted_nodes_(wanted_nodes) {}

  std::string name() const override { return "kubernetes"; }
  void require_permission() override;
  std::map<std::string, Outage> read_outages() override;
  TextByNode drain(const TextByNode& reasons) override;
  TextByNode resume(const std::vector<std::string>& nodes) override;
  void admit_for_retest(const std::map<std::string, Outage>& nodes) override;

  // The nodes whose cordon a retest tolerates. Null if this is no retest.
  const std::optional<std::set<std::string>>& admitted() const { return admitted_; }

 private:
  TextByNode patch(const TextByNode& patches) const;

  const Kubectl& kubectl_;
  const NodeRequest& wanted_nodes_;
  std::optional<std::set<std::string>> admitted_;
};

}  // namespace fabricgate::cluster::kubernetes
