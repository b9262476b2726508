#include "report.hpp"

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t most = 4;
  if (names.size() <= most) return join(names);
  return join(std::vector(names.begin(), names.begin() + most)) + " and " + std::to_string(names.size() - most) +
         " more";
}

// Orders ends by device and then by port, with shorter names first, so that Ethernet8 comes before Ethernet16.
bool comes_before(const End& one, const End& other) {
  const auto key = [](const End& end) {
    return std::tuple(end.device.size(), std::string_view(end.device), end.port.size(), std::string_view(end.port));
  };
  return key(one) < key(other);
}

std::string describe_ends(const std::vector<End>& ends) {
  std::vector<std::string> devices;
  for (auto first = ends.begin(); first != ends.end();) {
    std::vector<std::string> ports;
    const std::string& device = first->device;
    for (; first != ends.end() && first->device == device; ++first) {
      if (!first->port.empty()) ports.push_back(first->port);
    }
    devices.push_back(ports.empty() ? device : device + " (" + some_of(ports) + ")");
  }
  const auto ports = std::ranges::count_if(ends, [](const End& end) { return !end.port.empty(); });
  return (ports > 4 ? counted(ports, "port") + ": " : "") + some_of(devices);
}

Finding finding_of(const Fault& fault, std::vector<End> ends, const std::vector<std::string>& details = {}) {
  Finding finding{.id = fault.id, .severity = fault.severity, .message = fault.message, .remedy = fault.remedy};
  if (!details.empty()) finding.message += ": " + some_of(details);
  if (ends.empty()) return finding;
  std::ranges::sort(ends, comes_before);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  for (const End& end : ends)
    finding.places.push_back({end.device, end.port.empty() ? std::nullopt : std::optional(end.port)});
  if (ends.front().device == ends.back().device) finding.node = ends.front().device;
  if (ends.size() == 1) finding.device = finding.places.front().device;
  if (ends.size() > 1) finding.message += "; affects " + describe_ends(ends);
  return finding;
}

bool makes_lossy(const Fault& fault) {
  return fault.severity == Severity::error &&
         (fault.id.starts_with("qos.") || fault.id == "ar.mixed" || fault.id == "ar.not-active");
}

// If a lossy hop is at a port or switch that already has a QoS finding, lists it among that finding's consequences.
// Returns the remaining hops.
std::vector<End> fold_into_causes(const std::string& message, std::vector<End> hops,
                                  const std::map<End, std::size_t>& causes, std::vector<Finding>& findings) {
  std::erase_if(hops, [&](const End& hop) {
    auto cause = causes.find(hop);
    if (cause == causes.end()) cause = causes.find({hop.device, ""});
    if (cause == causes.end()) return false;
    std::vector<std::string>& consequences = findings[cause->second].consequences;
    if (!has(consequences, message)) consequences.push_back(message);
    return true;
  });
  return hops;
}

}  // namespace

void Report::add(const Fault& fault, const std::vector<End>& ends, const std::string& detail) {
  const auto [place, added] = index_.try_emplace({fault.id, fault.message}, entries_.size());
  if (added) entries_.push_back({fault});
  std::vector<End>& all = entries_[place->second].ends;
  all.insert(all.end(), ends.begin(), ends.end());
  if (!detail.empty()) entries_[place->second].details.push_back(detail);
}

void Report::not_checked(const std::string& check, const std::string& reason, const std::string& device) {
  std::set<std::string>& devices = not_checked_[{check, reason}];
  if (!device.empty()) devices.insert(device);
}

void Report::add_inconclusive(Fault fault, const std::vector<End>& ends, const std::string& detail) {
  fault.severity = Severity::warning;
  add(fault, ends, detail);
  lacks_evidence_ = true;
}

std::string Report::describe_gaps() const {
  std::map<std::set<std::string>, std::vector<std::string>> by_place;
  for (const auto& [gap, devices] : not_checked_) {
    const bool in_part = devices.empty() && checked_.contains(gap.first);
    by_place[devices].push_back(gap.first + (in_part ? " (in part: " : " (") + gap.second + ")");
  }
  std::vector<std::string> groups;
  groups.reserve(by_place.size());
  for (const auto& [devices, gaps] : by_place)
    groups.push_back((devices.empty() ? "" : "on " + some_of({devices.begin(), devices.end()}) + ": ") + join(gaps));
  return join(groups, "; ");
}

void Report::write_to(Audit& audit) const {
  std::map<End, std::size_t> causes;
  for (const auto& [fault, ends, details] : entries_) {
    if (makes_lossy(fault)) {
      for (const End& end : ends) causes.emplace(end, audit.findings.size());
    }
    if (fault.id != "path.lossy") {
      audit.findings.push_back(finding_of(fault, ends, details));
    } else if (const auto hops = fold_into_causes(fault.message, ends, causes, audit.findings); !hops.empty()) {
      audit.findings.push_back(finding_of(fault, hops));
    }
  }
  for (const std::string& check : checked_) {
    const auto gap = not_checked_.lower_bound({check, ""});
    audit.checked.push_back(gap != not_checked_.end() && gap->first.first == check ? check + " (in part)" : check);
  }
  audit.lacks_evidence = lacks_evidence_;
  if (not_checked_.empty()) return;
  audit.findings.push_back(
      {.id = "audit.not-checked", .severity = Severity::info, .message = "not checked: " + describe_gaps()});
}

}  // namespace switch_audit
