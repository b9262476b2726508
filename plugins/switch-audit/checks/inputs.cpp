// Reports files that were not read, and files that contradict each other.
#include <algorithm>

#include "checks.hpp"

namespace switch_audit {
namespace {

// One LLDP output may list several neighbours on a port. Two outputs that differ were saved at different times.
void check_lldp_agrees(const Fabric& fabric, Report& report) {
  std::vector<const Cable*> seen;
  for (const Cable& cable : fabric.cables) {
    if (cable.source == Source::lldp) seen.push_back(&cable);
  }
  std::ranges::sort(seen, {}, [](const Cable* cable) { return std::tie(cable->one, cable->file, cable->other); });
  const Cable* first = nullptr;  // the first neighbour of the current port in the previous file
  for (const Cable* cable : seen) {
    const bool same_port = first != nullptr && first->one == cable->one;
    if (same_port && first->file == cable->file) continue;
    if (same_port && first->other != cable->other) {
      report.add({"audit.conflict", "two LLDP outputs show different neighbours on this port"}, {cable->one},
                 std::string(first->file) + " and " + std::string(cable->file));
    }
    first = cable;
  }
}

// The other checks judge every entry of a NIC, but take its address and its MTU from the first.
void check_nics_agree(const Fabric& fabric, Report& report) {
  const auto mtu_in = [](const fabricgate::NicSettings& nic) {
    const auto found = nic.settings.find(setting::mtu);
    return found == nic.settings.end() ? std::string() : found->second;
  };
  std::map<End, const fabricgate::NicSettings*> seen;
  for (const fabricgate::NicSettings& nic : fabric.nics) {
    const auto& [end, first] = *seen.try_emplace({nic.node, nic.device}, &nic).first;
    if (first->interface != nic.interface || (first->address == nic.address && mtu_in(*first) == mtu_in(nic))) continue;
    report.add({"audit.conflict", "two results of `doctor` disagree on the NIC's address or MTU",
                "Keep only the newest result for each server."},
               {end});
  }
}

}  // namespace

void check_inputs(const Context& context, Report& report) {
  for (const ForeignFile& file : context.fabric.foreign_files) {
    report.add_inconclusive({"audit.unsupported",
                             "`audit` does not read configurations of " + std::string(file.system) +
                                 ", so it checked none of the settings in",
                             std::string(file.remedy)},
                            {}, std::string(file.path));
  }
  for (const auto& [name, config] : context.fabric.switches) {
    for (const Conflict& conflict : config.conflicts) {
      report.add({"audit.conflict", "the switch's files disagree on " + std::string(conflict.setting)},
                 {{name, conflict.port}}, some_of({config.files.begin(), config.files.end()}));
    }
  }
  check_lldp_agrees(context.fabric, report);
  check_nics_agree(context.fabric, report);
}

}  // namespace switch_audit
