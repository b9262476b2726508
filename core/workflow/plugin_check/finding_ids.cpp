#include "workflow/plugin_check/finding_ids.hpp"

#include "base/finding_id.hpp"
#include "base/install.hpp"
#include "base/spelling.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/text.hpp"
#include "judge/diagnosis/catalogue.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// This edit distance covers a typo such as one wrong letter, or two swapped letters.
constexpr std::size_t max_typo_distance = 2;
constexpr std::size_t max_id_length = 64;

bool looks_like_id(const std::string& text) {
  return text.size() <= max_id_length && split(text, ".").size() == 2 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
}

}  // namespace

FindingIdChecker::FindingIdChecker(const config::Registry& registry) {
  const auto own = config::finding_definitions_of(registry.all().front());
  if (own.empty()) return;
  for (const auto& definitions : {own, config::core_finding_definitions()}) {
    for (const config::FindingDefinition& definition : definitions) defined_.push_back(definition.id);
  }
  const judge::Catalogue diagnoses = judge::read_catalogue(installed("share/fabricgate/diagnoses.yaml"), registry);
  for (const judge::Catalogue::Entry& entry : diagnoses.entries) defined_.push_back(entry.diagnosis.id);
}

void FindingIdChecker::check_returned(const std::string& call, const std::string& id, PluginTest& test) const {
  if (defined_.empty() || has(defined_, id)) return;
  // With no close match, the hint would list hundreds of ids.
  const std::string hint = suggest(id, defined_);
  test.fail("unknown-id", call + " returns the finding id `" + id + "`, which is not defined" +
                              (hint.ends_with('?') ? "; " + hint : ""));
}

void FindingIdChecker::check_literals(const std::vector<std::string>& literals, PluginTest& test) const {
  for (const std::string& literal : literals) {
    // An optimising compiler may split an id's string into pieces. So a literal that is a substring of a defined id is
    // not a typo.
    const auto contains_it = [&](const std::string& id) { return contains(id, literal); };
    if (defined_.empty() || !looks_like_id(literal) || std::ranges::any_of(defined_, contains_it)) continue;
    const auto distance = [&](const std::string& id) { return edit_distance(literal, id); };
    const std::string& nearest = *std::ranges::min_element(defined_, {}, distance);
    if (distance(nearest) > max_typo_distance) continue;
    test.findings.push_back({.id = "conformance.unknown-id"_id,
                             .severity = Severity::warning,
                             .message = "its code contains `" + literal +
                                        "`, which is not a defined finding id; did you mean " + nearest + "?"});
  }
}

}  // namespace fabricgate::workflow::conformance
