#include "peers.hpp"

#include "../model/majority.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::string first_of(const std::vector<End>& ends) {
  const End& first = ends.front();
  return first.device + (first.port.empty() ? "" : " " + first.port) +
         (ends.size() > 1 ? " and " + std::to_string(ends.size() - 1) + " more" : "");
}

Fault difference(const Rule& rule, const std::string& text, const std::string* expected) {
  const std::string contrast = expected == nullptr ? "" : ", but " + rule.peers + " have " + *expected;
  return {rule.id, rule.part + " has " + text + contrast, rule.remedy};
}

}  // namespace

void report_tie(const std::map<std::string, std::vector<End>>& sides, const Rule& rule, Report& report) {
  constexpr std::size_t most_sides = 16;
  std::vector<std::string> texts;
  std::vector<End> all;
  for (const auto& [text, ends] : sides) {
    if (texts.size() < most_sides) texts.push_back(text + " (" + first_of(ends) + ")");
    all.insert(all.end(), ends.begin(), ends.end());
  }
  if (sides.size() > most_sides) texts.push_back(counted(sides.size() - most_sides, "other setting"));
  report.add({rule.id, "the settings differ, and no majority shows which is intended: " + join(texts, " versus "),
              rule.remedy},
             all);
}

PeerComparison::PeerComparison(const PortSettings& settings) {
  for (const auto& [end, port_setting] : settings) {
    Tally& tally = switches_[end.device];
    if (port_setting.validity == Validity::valid) {
      tally.valid[port_setting.text].push_back(end);
    } else {
      tally.invalid[{port_setting.text, port_setting.validity}].push_back(end);
    }
  }
  for (const auto& [device, tally] : switches_) {
    if (const std::string* own = largest(tally.valid)) by_usual_[*own].push_back({device, ""});
  }
  if (const std::string* usual = largest(by_usual_)) usual_ = *usual;
}

const std::string* PeerComparison::largest(const EndsBySetting& sides) {
  Majority<std::string> majority;
  for (const auto& [text, ends] : sides) majority.add(text, ends.size());
  const std::string* winner = majority.winner();
  return winner == nullptr ? nullptr : &sides.find(*winner)->first;
}

const std::string* PeerComparison::expected_on(const std::string& device) const {
  const std::string* usual = usual_ ? &*usual_ : nullptr;
  const auto found = switches_.find(device);
  if (found == switches_.end()) return usual;
  const EndsBySetting& valid = found->second.valid;
  return valid.empty() || (usual != nullptr && valid.contains(*usual)) ? usual : largest(valid);
}

void PeerComparison::report_switch(const std::string& device, const Tally& tally, const Rule& rule,
                                   Report& report) const {
  const std::string* expected = usual_ ? &*usual_ : expected_on(device);
  if (expected == nullptr && !tally.valid.empty()) report_tie(tally.valid, rule, report);
  for (const auto& [text, ends] : tally.valid) {
    if (expected != nullptr && text != *expected) report.add(difference(rule, text, expected), ends);
  }
  const bool on_anywhere = !by_usual_.empty() || !tally.valid.empty();
  for (const auto& [port_setting, ends] : tally.invalid) {
    Fault fault = difference(rule, port_setting.first, expected);
    if (port_setting.second == Validity::off && !on_anywhere) fault.severity = Severity::warning;
    report.add(fault, ends);
  }
}

void PeerComparison::report_differences(const Rule& rule, Report& report) const {
  if (!usual_ && !by_usual_.empty()) report_tie(by_usual_, rule, report);
  for (const auto& [device, tally] : switches_) report_switch(device, tally, rule, report);
}

}  // namespace switch_audit
