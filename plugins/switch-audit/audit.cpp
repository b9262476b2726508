#include "audit.hpp"

#include "checks/checks.hpp"
#include "model/topology.hpp"
#include "readers/readers.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

std::map<std::string, std::uint64_t> count_parts(const Fabric& fabric, const Wiring& wiring) {
  std::map<std::string, std::uint64_t> counts{
      {"switch configurations", fabric.switches.size()}, {"links", wiring.links.size()}, {"NICs", fabric.nics.size()}};
  for (const auto& [name, config] : fabric.switches) counts["ports"] += config.ports.size();
  for (const auto& [name, tier] : wiring.tiers) counts["servers"] += tier == 0 ? 1 : 0;
  return counts;
}

Audit read_and_check(const AuditRequest& request, const ReadInput& read) {
  Audit outcome;
  Fabric fabric;
  for (std::size_t index = 0; index < request.inputs.size(); ++index) {
    const std::string& path = request.inputs[index];
    try {
      const ReadResult reading = read_input({path, read(index)}, fabric);
      outcome.inputs.push_back({path, reading.kind, reading.passed_over});
    } catch (const DamagedInput& damage) {
      return {.refusal = Finding{.id = "input.damaged", .message = path + " " + damage.what()}};
    } catch (const OverLimit& excess) {
      return {.refusal = Finding{.id = "input.limit", .message = path + " " + excess.what()}};
    }
  }
  check_total_name_length(fabric);
  infer_missing_sections(fabric);
  const Wiring wiring = build_wiring(fabric);
  const Profile profile = roce::read_profile(request.parameters);
  const Context context{fabric, wiring, profile};
  Report report;
  for (const auto check : {check_inputs, check_qos, check_adaptive_routing, check_links, check_routing, check_cabling,
                           check_paths, check_profile_coverage})
    check(context, report);
  report.write_to(outcome);
  outcome.counts = count_parts(fabric, wiring);
  outcome.topology = export_topology(wiring);
  return outcome;
}

}  // namespace

Audit audit(const AuditRequest& request, const ReadInput& read) try {
  return read_and_check(request, read);
} catch (const OverLimit& excess) {
  return {.refusal = Finding{.id = "input.limit", .message = std::string("the input ") + excess.what()}};
} catch (const std::bad_alloc&) {
  return {.refusal = Finding{.id = "input.limit", .message = "there is not enough memory to audit these files"}};
}

}  // namespace switch_audit
