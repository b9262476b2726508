// What the cluster was held to, and what was not tested.
#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

using Tests = std::vector<const TestFigures*>;

// The tests of each stage and collective, in the order in which they ran.
std::vector<Tests> tests_by_kind(const Acceptance& acceptance) {
  std::vector<Tests> kinds;
  std::map<std::pair<std::string, std::string>, std::size_t> index_by_key;
  for (const TestFigures& test : acceptance.measurements) {
    const auto [found, is_new] = index_by_key.try_emplace({test.stage, test.collective}, kinds.size());
    if (is_new) kinds.emplace_back();
    kinds[found->second].push_back(&test);
  }
  return kinds;
}

std::string criterion(const Tests& tests) {
  constexpr std::size_t most_origins = 3;
  const std::string limit = limit_words(tests);
  if (limit.empty()) return "no limit, so speed was not judged";
  std::set<std::string> bases;
  std::size_t unjudged = 0;
  for (const TestFigures* test : tests) {
    if (test->limit) bases.insert(test->limit_basis);
    if (!test->limit) ++unjudged;
  }
  if (unjudged != 0) return fmt::format("{}; no limit for {} of {} tests", limit, unjudged, tests.size());
  if (bases.size() == 1) return bases.begin()->empty() ? limit : limit + " (" + *bases.begin() + ")";
  // The arithmetic after a colon differs from test to test, and the tables of figures have it.
  std::set<std::string> origins;
  for (const std::string& basis : bases) origins.insert(basis.substr(0, basis.find(':')));
  return limit + ", by test" + (origins.size() > most_origins ? "" : " (" + join(origins, "; ") + ")");
}

// One line for each reason, as in "leaves, cliques: no topology was given".
void add_by_reason(const std::vector<LeftOut>& items, std::string (*name_all)(const Lines&), const char* label,
                   std::vector<Field>& fields) {
  constexpr std::size_t most_reasons = 10;
  std::map<std::string, Lines> names_by_reason;
  for (const LeftOut& item : items) names_by_reason[item.reason].push_back(item.name);
  Field field{label};
  Lines others;
  for (const auto& [reason, names] : names_by_reason) {
    if (field.lines.size() < most_reasons) {
      field.lines.push_back(name_all(names) + ": " + reason);
    } else {
      others.insert(others.end(), names.begin(), names.end());
    }
  }
  if (!others.empty()) field.lines.push_back(name_all(others) + ": other reasons, in --format json");
  if (!field.lines.empty()) fields.push_back(field);
}

}  // namespace

std::string limit_words(const std::vector<const TestFigures*>& tests) {
  std::set<double> limits;
  for (const TestFigures* test : tests) {
    if (test->limit) limits.insert(*test->limit);
  }
  if (limits.empty()) return "";
  const std::string least = figure_or_dash(*limits.begin());
  const std::string most = figure_or_dash(*limits.rbegin());
  const std::string& unit = tests.front()->unit;
  return (unit == "us" ? "at most " : "at least ") + least + (least == most ? "" : " to " + most) + " " + unit;
}

std::string collective_words(const TestFigures& test) {
  const std::optional<Collective> known = find_collective(test.collective);
  return known ? std::string(traits_of(*known).words) : test.collective;
}

Block describe_criteria(const Acceptance& acceptance) {
  Lines stated;
  for (const auto& [label, value] : acceptance.criteria) stated.push_back(label + ": " + value);
  Block block{.kind = BlockKind::criteria,
              .title = "Criteria",
              .lines = {stated.empty() ? "None were stated, so the defaults apply." : join(stated, "; ")}};
  const std::vector<Tests> kinds = tests_by_kind(acceptance);
  std::map<std::string, std::size_t> kinds_by_stage;
  for (const Tests& tests : kinds) ++kinds_by_stage[tests.front()->stage];
  for (const Tests& tests : kinds) {
    const TestFigures& first = *tests.front();
    block.fields.push_back(
        {first.stage + (kinds_by_stage[first.stage] == 1 ? "" : " " + collective_words(first)), {criterion(tests)}});
  }
  return block;
}

Block describe_untested(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  const Localization& search = *document.localization;
  Block block{.kind = BlockKind::untested, .title = acceptance.dry_run ? "Will not be tested" : "Not tested"};
  std::vector<LeftOut> stages = acceptance.skipped;
  for (const StageResult& stage : acceptance.stages) {
    if (!stage.finished && !acceptance.dry_run) stages.push_back({stage.name, "not finished when the run stopped"});
  }
  add_by_reason(stages, [](const Lines& names) { return join(names); }, "Stages", block.fields);
  add_by_reason(
      document.result.left_out, [](const Lines& names) { return fold_hosts(names, max_hosts); }, "Nodes", block.fields);
  if (search.pairs_tried < search.pairs_possible && !acceptance.dry_run) {
    block.fields.push_back({"Pairs",
                            {fmt::format("{} of the {} possible pairs of nodes had no trial of their own",
                                         search.pairs_possible - search.pairs_tried, search.pairs_possible)}});
  }
  return block;
}

}  // namespace fabricgate::report
