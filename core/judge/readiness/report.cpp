#include "judge/readiness/report.hpp"

#include <utility>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {

void ReadinessReport::escalate_unless_on_all_nodes(const std::string& id, std::size_t nodes) {
  if (std::cmp_greater_equal(std::ranges::count(findings_, id, &Finding::id), nodes)) return;
  for (Finding& finding : findings_) {
    if (finding.id != id) continue;
    finding.severity = Severity::error;
    finding.message += ", and other nodes use all their NICs";
  }
}

void ReadinessReport::missed(const std::string& check, const std::string& reason, const std::string& host) {
  Gap& gap = missed_.try_emplace(check, Gap{reason}).first->second;
  if (!host.empty()) gap.hosts.insert(host);
}

bool ReadinessReport::can_make(const std::string& check, bool known, const std::string& reason,
                               const std::string& host) {
  if (known) {
    made(check);
  } else {
    missed(check, reason, host);
  }
  return known;
}

std::vector<std::string> ReadinessReport::checked() const {
  std::vector<std::string> checks(made_.begin(), made_.end());
  std::erase_if(checks, [&](const std::string& check) { return missed_.contains(check); });
  return checks;
}

std::vector<Finding> ReadinessReport::findings() const {
  if (missed_.empty()) return findings_;
  std::map<std::string, std::vector<std::string>> checks_by_place;
  for (const auto& [check, gap] : missed_) {
    const std::string place = gap.hosts.empty() ? "" : " on " + fold_hosts({gap.hosts.begin(), gap.hosts.end()});
    checks_by_place[place].push_back(check + " (" + gap.reason + ")");
  }
  std::vector<std::string> parts;
  parts.reserve(checks_by_place.size());
  for (const auto& [place, checks] : checks_by_place) parts.push_back("not checked" + place + ": " + join(checks));
  std::vector<Finding> all = findings_;
  all.push_back({.id = "doctor.not-checked"_id, .severity = Severity::info, .message = join(parts, "; ")});
  return all;
}

}  // namespace fabricgate::judge
