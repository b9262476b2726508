// Proves which fabric carried a run's traffic. The core has no built-in knowledge of any fabric. It compares the logs
// with the NCCL networks (`carriers`) and banners that each plugin declares, and with the plugin's assessment.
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
  std::vector<std::string> hosts;  // the hosts whose logs disprove the fabric
};

class TransportEvidence {
 public:
  // `expected` is the fabric under test, or null. It takes precedence if two plugins match the same connection. A
  // plugin whose `assess` call fails is skipped with a warning, unless it is `expected` or its fabric carried traffic:
  // in those cases the constructor throws. `assumed` is the collective of a run whose table does not show it.
  TransportEvidence(const Run& run, std::optional<std::uint64_t> gated_bytes, const config::Registry& registry,
                    const config::Plugin* expected, Collective assumed = Collective::all_reduce);

  // What carried the traffic: a plugin's name, "intranode", "mixed", "other" or "unknown".
  std::string observed() const;
  // The plugins whose fabrics carried any traffic.
  const std::vector<const config::Plugin*>& carriers() const { return carriers_; }
  // The routes that cross hosts or use NCCL's NET transport.
  const std::vector<const Route*>& routes() const { return routes_; }
  // The plugin whose fabric certainly carried the route, or null.
  const config::Plugin* owner(const Route& route) const;

  // The fabric is disproven if anything rules it out, even in incomplete logs. Otherwise it is unproven if any evidence
  // is missing. A proof of a fabric that refines it proves it too.
  ProofOutcome prove(const config::Plugin& fabric) const;
  // Like `prove`, for a run on one host whose ranks must reach each other only through the fabric.
  ProofOutcome prove_within_host(const config::Plugin& fabric) const;
  // Says why the logs may not show every connection, whatever the fabric. Empty if they are complete.
  std::string gap() const;
  const Assessment& assessment_of(const config::Plugin& fabric) const { return assessments_.at(&fabric); }

 private:
  // How well a route matches the NCCL networks that a plugin declares as its `carriers`, from best to worst.
  // `detail_missing`: the log lacks the provider or link layer that would decide. `opaque`: the network hides which
  // fabric it uses.
  enum class Fit { yes, detail_missing, opaque, no };

  static Fit own_fit(const config::Plugin& fabric, const Route& route);
  // Also counts the carriers of the fabrics that refine this one.
  Fit fit(const config::Plugin& fabric, const Route& route) const;
  using Prover = ProofOutcome (TransportEvidence::*)(const config::Plugin&) const;
  ProofOutcome prove_or_refine(const config::Plugin& fabric, Prover prover) const;
  ProofOutcome prove_between_hosts(const config::Plugin& fabric) const;
  ProofOutcome prove_through_nics(const config::Plugin& fabric) const;
  std::optional<ProofOutcome> find_disproof(const config::Plugin& fabric) const;
  std::optional<ProofOutcome> find_path_around_nics() const;
  // `unconnected` says which connection the logs lack, if any.
  ProofOutcome conclude(const config::Plugin& fabric, const std::string& unconnected) const;
  std::string find_doubt(const config::Plugin& fabric) const;
  std::string missing_banner(const config::Plugin& fabric) const;
  std::string missing_connection() const;
  std::string missing_network_ranks() const;
  std::string missing_point_to_point() const;

  const Run& run_;
  Collective collective_;
  std::vector<Algorithm> algorithms_;  // at the gated size
  std::vector<const config::Plugin*> plugins_;
  std::map<const config::Plugin*, Assessment> assessments_;
  std::vector<const Route*> routes_;
  std::vector<const config::Plugin*> carriers_;
};

}  // namespace fabricgate::judge
