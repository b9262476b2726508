#include "model/stored/document.hpp"

#include "model/stored/versioned.hpp"

namespace fabricgate::inline model {
namespace {

struct Sections {
  std::optional<Localization> localization;
  std::optional<SweepResult> sweep;
  std::optional<Audit> audit;
  std::vector<NicSettings> nics;
  std::vector<DevicePair> pairs;
  FABRICGATE_FIELDS(localization, sweep, audit, nics, pairs)
};

// What the formats take for granted.
void expect_whole(const CheckResult& check) {
  if (check.busbw_gbs && !check.bytes) throw DecodeError("a check has a busbw and no size");
  if (check.transport.counter_proof && check.nodes.empty()) throw DecodeError("a check has counters and no nodes");
}

}  // namespace

Document parse_document(const std::string& text, const std::string& source) {
  Document document;
  Sections sections;
  parse_stored(text, source, "result", document.result.schema, [&](const Json& json) {
    // A missing verdict must not read as the default, which is a pass.
    if (!json.contains("verdict") || json["verdict"].is_null()) throw DecodeError("it has no `verdict`");
    read_json(json, document.result);
    std::ranges::for_each(document.result.checks, expect_whole);
    const auto is_worse = [&](const CheckResult& check) { return check.verdict > document.result.verdict; };
    if (std::ranges::any_of(document.result.checks, is_worse))
      throw DecodeError("its `verdict` is better than that of a check");
    read_json(json, sections);
    document.json = dump(json, 2) + "\n";
  });
  std::tie(document.localization, document.sweep, document.audit, document.nics, document.pairs) = sections.fields();
  return document;
}

}  // namespace fabricgate::inline model
