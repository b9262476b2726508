// Bandwidth against scale: each collective on growing groups of nodes.
#include <set>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

std::vector<ScaleCurve> curves_of(const Acceptance& acceptance) {
  constexpr std::size_t most_curves = 5;  // as many as the engines can run
  std::vector<ScaleCurve> curves;
  const auto find_curve = [&](const TestFigures& test) {
    return std::ranges::find(curves, collective_words(test), &ScaleCurve::name);
  };
  for (const TestFigures& test : acceptance.measurements) {
    if (test.stage != "scale" || test.nodes < 1) continue;
    if (find_curve(test) == curves.end() && curves.size() < most_curves) curves.push_back({collective_words(test)});
    if (const auto curve = find_curve(test); curve != curves.end()) curve->tests.emplace(test.nodes, &test);
  }
  // The scale stage does not repeat what the pairs have measured.
  for (const TestFigures& test : acceptance.measurements) {
    if (const auto curve = find_curve(test); test.stage == "pairs" && curve != curves.end())
      curve->tests.emplace(2, &test);
  }
  std::ranges::stable_partition(curves, [](const ScaleCurve& curve) { return curve.name == "all-reduce"; });
  return curves;
}

TableCell slowest_cell(const TestFigures& test) {
  const std::string figure = test.min ? " " + figure_or_dash(test.min) : "";
  if (test.verdict == Verdict::pass) return {figure_or_dash(test.min)};
  if (test.verdict == Verdict::fail) return {"fail" + figure, CellStyle::alarm};
  return {"undecided" + figure, CellStyle::doubt};
}

Table scale_table(const std::vector<ScaleCurve>& curves) {
  Table table{.caption = "The busbw of the median group and of the slowest one, and the least that passes, in GB/s.",
              .columns = {{"Nodes", true}}};
  std::set<int> sizes;
  for (const ScaleCurve& curve : curves) {
    table.columns.insert(table.columns.end(), {{curve.name + " median", true}, {"Slowest", true}, {"Limit", true}});
    for (const auto& [nodes, test] : curve.tests) sizes.insert(nodes);
  }
  for (const int nodes : sizes) {
    std::vector<TableCell>& cells = table.add_row({std::to_string(nodes)}).cells;
    for (const ScaleCurve& curve : curves) {
      const auto found = curve.tests.find(nodes);
      if (found == curve.tests.end()) {
        cells.resize(cells.size() + 3, {"-"});
        continue;
      }
      const TestFigures& test = *found->second;
      cells.push_back({figure_or_dash(test.median), CellStyle::key});
      cells.push_back(slowest_cell(test));
      cells.push_back({test.limit ? figure_or_dash(test.limit) : "none"});
    }
  }
  return table;
}

// The size of the operation and the source of its limit, for each run of group sizes that share them.
Field terms_of(const ScaleCurve& curve) {
  std::vector<std::pair<std::string, Lines>> runs;
  for (const auto& [nodes, test] : curve.tests) {
    const std::string terms = format_size(test->bytes) + "; " + (test->limit ? "limit" : "no limit") +
                              (test->limit_basis.empty() ? "" : ": " + test->limit_basis);
    if (runs.empty() || runs.back().first != terms) runs.emplace_back(terms, Lines());
    runs.back().second.push_back(std::to_string(nodes));
  }
  Field field{curve.name};
  for (const auto& [terms, sizes] : runs)
    field.lines.push_back(sizes.front() + (sizes.size() == 1 ? "" : " to " + sizes.back()) + " nodes: " + terms);
  return field;
}

}  // namespace

Section describe_scale(const Acceptance& acceptance) {
  const std::vector<ScaleCurve> curves = curves_of(acceptance);
  if (curves.empty()) return {};
  Block terms;
  std::ranges::transform(curves, std::back_inserter(terms.fields), terms_of);
  return {"scale", "Bandwidth against scale", {{.curves = curves, .table = scale_table(curves)}, terms}};
}

}  // namespace fabricgate::report
