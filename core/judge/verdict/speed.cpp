#include <cmath>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

std::string measured(const Row& row) {
  return fmt::format("busbw is {} GB/s at {}", format_figure(row.busbw_gbs), format_size(row.bytes));
}

void report_no_floor(const Criteria& criteria, Judgement& judgement) {
  const Derivation& derived = criteria.floors.derived;
  const std::string why = derived.floor ? "a derived floor applies only to sizes of 4 GiB or more" : derived.why_none;
  Finding finding{.id = "speed.not-judged"_id,
                  .severity = Severity::info,
                  .message = "speed is not judged, as there is no floor" + (why.empty() ? "" : ": " + why)};
  if (criteria.live && criteria.check->engine != Engine::host && !criteria.floors.optional)
    return judgement.doubt(finding);
  judgement.findings.push_back(finding);
}

std::optional<Floor> derived_floor(const Criteria& criteria, const CheckResult& check) {
  // The size is rounded down if it does not split evenly among the ranks.
  const Derivation& derived = criteria.floors.derived;
  const std::uint64_t least =
      buffers_for(criteria.check->collective, derived.from_bytes, std::max(1, check.ranks.value_or(1))).bytes();
  return check.gated_bytes.value_or(least) >= least ? derived.floor : std::nullopt;
}

void report_below_floor(const Row& gated, const std::string& caveat, Judgement& judgement) {
  const Floor& floor = *judgement.check.floor;
  Finding finding{.id = "speed.below-floor"_id,
                  .message = fmt::format("{}, below the floor of {} GB/s", measured(gated), format_figure(floor.gbs)),
                  .evidence = {gated.quote}};
  if (floor.origin != FloorOrigin::derived || caveat.empty()) return judgement.findings.push_back(finding);
  finding.message += ". The hardware may still be healthy, because " + caveat;
  finding.remedy = "Measure these nodes with `fabricgate run`, or state a floor with --min-busbw.";
  judgement.doubt(finding);
}

void set_floor(const Criteria& criteria, CheckResult& check) {
  const Floors& floors = criteria.floors;
  const auto baseline = floors.baseline.find(check.gated_bytes.value_or(0));
  check.floor = floors.stated                       ? floors.stated
                : baseline != floors.baseline.end() ? baseline->second
                                                    : derived_floor(criteria, check);
  if (check.floor) check.floor_gbs = check.floor->gbs;
}

}  // namespace

void choose_floor(const Criteria& criteria, Judgement& judgement) {
  set_floor(criteria, judgement.check);
  if (!judgement.check.floor) report_no_floor(criteria, judgement);
}

void judge_speed(const std::optional<Row>& gated, const Criteria& criteria, Judgement& judgement) {
  const Floors& floors = criteria.floors;
  CheckResult& check = judgement.check;
  const std::optional<Floor> derived = derived_floor(criteria, check);
  set_floor(criteria, check);
  if (!gated) return;
  if (!std::isfinite(gated->busbw_gbs)) {
    return judgement.doubt({.id = "size.missing"_id,
                            .message = "the row for " + format_size(gated->bytes) + " gives no bandwidth to judge",
                            .remedy = "Run the benchmark again, and give the whole output.",
                            .evidence = {gated->quote}});
  }
  if (!check.floor) return report_no_floor(criteria, judgement);

  if (gated->busbw_gbs < check.floor->gbs) {
    report_below_floor(*gated, floors.derived.caveat, judgement);
  } else if (derived && check.floor->origin == FloorOrigin::recipe && !floors.derived_waived &&
             floors.derived.caveat.empty() && gated->busbw_gbs < derived->gbs / 2) {
    judgement.findings.push_back(
        {.id = "speed.far-below-hardware"_id,
         .message = fmt::format(
             "{}, which meets the stated floor, but is under half of the {} GB/s floor derived from the hardware ({})",
             measured(*gated), format_figure(derived->gbs), derived->arithmetic),
         .evidence = {gated->quote}});
  }
}

}  // namespace fabricgate::judge
