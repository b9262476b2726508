// Any input must give an audit result or a refusal, never a crash. Form feeds split the input into files.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "switch-audit/audit.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr std::array paths{"leaf1/config_db.json", "leaf1/frr.conf", "spine1.txt", "plan.csv",
                                    "leaf1-lldp.txt",       "leaf1-ar.txt"};
  const std::string bytes(data, data + size);
  fabricgate::AuditRequest request;
  // Half of the inputs are held to a profile.
  if (size % 2 == 1) {
    request.parameters = {{"lossless-priority", "3"},
                          {"dscp", "26"},
                          {"mtu", "9000"},
                          {"rails", "2"},
                          {"rail-optimised", "true"},
                          {"oversubscription", "1"},
                          {"congestion-control", "dcqcn"}};
  }
  std::vector<std::string_view> texts;
  for (std::string_view rest = bytes; !rest.empty() && texts.size() < paths.size();) {
    request.inputs.emplace_back(paths.at(texts.size()));
    texts.push_back(rest.substr(0, rest.find('\f')));
    rest.remove_prefix(std::min(texts.back().size() + 1, rest.size()));
  }
  const fabricgate::Audit audit = switch_audit::audit(request, [&](std::size_t index) { return texts.at(index); });
  if (audit.refusal ? !audit.findings.empty() : audit.inputs.size() != texts.size()) std::abort();
  const auto is_unread = [](const fabricgate::AuditedInput& input) { return input.kind.ends_with("not read"); };
  if (std::ranges::any_of(audit.inputs, is_unread) && !audit.lacks_evidence) std::abort();
  return 0;
}
