#include "report.hpp"

#include <span>

#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr std::size_t most_quoted = 4;
// A report of any fabric must fit in memory, and nobody reads more than this.
constexpr std::size_t most_findings = 5'000;
constexpr std::size_t most_places = 100'000;

std::string and_more(std::size_t count) {
  return count == 0 ? "" : " and " + std::to_string(count) + " more";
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

std::string some_of(const std::vector<std::string>& names) {
  const std::size_t quoted = std::min(names.size(), most_quoted);
  return join(std::span(names).first(quoted)) + and_more(names.size() - quoted);
}

Report::Entry& Report::entry_for(const Fault& fault) {
  const bool is_full = entries_.size() >= most_findings && !index_.contains({fault.id, fault.message, fault.remedy});
  const std::string kind = fault.severity == Severity::error ? "errors" : "warnings";
  const Fault kept = is_full ? Fault{fault.id, "there are more " + kind + " of this kind than the report can describe",
                                     "", fault.severity}
                             : fault;
  const auto [place, added] = index_.try_emplace({kept.id, kept.message, kept.remedy}, entries_.size());
  if (added) entries_.push_back({kept});
  return entries_[place->second];
}

void Report::add(const Fault& fault, const std::vector<End>& ends, const std::string& detail) {
  Entry& entry = entry_for(fault);
  for (const End& end : ends) {
    if (places_++ < most_places || entry.ends.size() < most_quoted) {
      entry.ends.push_back(end);
    } else {
      ++entry.more_ends;
    }
  }
  if (detail.empty() || detail == entry.last_detail) return;
  entry.last_detail = detail;
  if (entry.details.size() < most_quoted) {
    entry.details.push_back(detail);
  } else {
    ++entry.more_details;
  }
}

Finding Report::finding_of(const Entry& entry, std::vector<End> ends) {
  const Fault& fault = entry.fault;
  Finding finding{.id = fault.id, .severity = fault.severity, .message = fault.message, .remedy = fault.remedy};
  if (!entry.details.empty()) finding.message += ": " + join(entry.details) + and_more(entry.more_details);
  if (ends.empty()) return finding;
  std::ranges::sort(ends, comes_before);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  for (const End& end : ends)
    finding.places.push_back({end.device, end.port.empty() ? std::nullopt : std::optional(end.port)});
  if (ends.front().device == ends.back().device && entry.more_ends == 0) finding.node = ends.front().device;
  if (ends.size() == 1) finding.device = finding.places.front().device;
  if (ends.size() > 1) finding.message += "; affects " + describe_ends(ends);
  if (entry.more_ends > 0)
    finding.message += "; " + counted(entry.more_ends, "more place") + " did not fit in the report";
  return finding;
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

void Report::not_understood(const std::string& check, Subject subject, const SwitchConfig& config, const End& end) {
  not_checked(check, "unknown commands", config.name);
  const auto found =
      std::ranges::find_if(config.unknown_lines, [&](const auto& each) { return each.first.contains(subject); });
  std::string place;
  if (found != config.unknown_lines.end()) {
    const auto& [file, number] = found->second;
    place = std::string(file) + (number == 0 ? "" : " line " + std::to_string(number));
  }
  add_inconclusive({"audit.unknown-command",
                    "could not check " + check + ", because `audit` does not understand a command that may affect it"},
                   {end}, place);
}

bool Report::skipped(const std::string& check, const std::string& device) const {
  for (auto gap = not_checked_.lower_bound({check, ""}); gap != not_checked_.end() && gap->first.first == check;
       ++gap) {
    if (device.empty() || gap->second.contains(device)) return true;
  }
  return false;
}

bool Report::has_errors() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.fault.severity == Severity::error; });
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
  for (const Entry& entry : entries_) {
    const Fault& fault = entry.fault;
    const std::vector<End>& ends = entry.ends;
    if (makes_lossy(fault)) {
      for (const End& end : ends) causes.emplace(end, audit.findings.size());
    }
    if (fault.id != "path.lossy") {
      audit.findings.push_back(finding_of(entry, ends));
    } else if (const auto hops = fold_into_causes(fault.message, ends, causes, audit.findings);
               !hops.empty() || entry.more_ends > 0) {
      audit.findings.push_back(finding_of(entry, hops));
    }
  }
  for (const std::string& check : checked_) audit.checked.push_back(skipped(check) ? check + " (in part)" : check);
  audit.lacks_evidence = lacks_evidence_;
  if (not_checked_.empty()) return;
  audit.findings.push_back(
      {.id = "audit.not-checked", .severity = Severity::info, .message = "not checked: " + describe_gaps()});
}

}  // namespace switch_audit
