// Which fabric carried a run. The core knows none: it holds the evidence against what plugins declare and assess.
#pragma once

#include "config/plugins/registry.hpp"
#include "judge/logs/run.hpp"
#include "model/route.hpp"

namespace fabricgate::judge {

struct ProofOutcome {
  Proof proof = Proof::unproven;
  std::string reason;
  std::string remedy;
  std::vector<Quote> quotes;
  std::vector<std::string> hosts;  // where the disproof was seen
};

class TransportEvidence {
 public:
  // `claimed`, if not null, wins where two plugins would own a connection, and is the only one whose failure throws.
  TransportEvidence(const Run& run, std::optional<std::uint64_t> gated_bytes, const config::Registry& registry,
                    const config::Plugin* claimed);

  // A plugin's name, or intranode, mixed, other or unknown.
  std::string observed() const;
  // The plugins whose fabrics carried something.
  const std::vector<const config::Plugin*>& carriers() const { return carriers_; }
  // The connections that leave a host or use its network.
  const std::vector<const Route*>& routes() const { return routes_; }
  const config::Plugin* owner(const Route& route) const;

  ProofOutcome prove(const config::Plugin& fabric) const;
  // What is missing for the logs to show every connection, whatever the fabric; empty if nothing is.
  std::string gap() const;
  const std::vector<Finding>& findings_of(const config::Plugin& fabric) const {
    return assessments_.at(&fabric).findings;
  }

 private:
  std::optional<ProofOutcome> find_disproof(const config::Plugin& fabric) const;
  std::string find_doubt(const config::Plugin& fabric) const;
  std::string missing_banner(const config::Plugin& fabric) const;
  std::string missing_connection() const;

  const Run& run_;
  std::vector<const config::Plugin*> plugins_;
  std::map<const config::Plugin*, Assessment> assessments_;
  std::vector<const Route*> routes_;
  std::vector<const config::Plugin*> carriers_;
};

}  // namespace fabricgate::judge
