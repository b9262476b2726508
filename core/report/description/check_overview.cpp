#include <set>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

template <class Value, class Format>
std::string range_of(const std::set<Value>& values, Format format) {
  if (values.empty()) return "-";
  return format(*values.begin()) + (values.size() == 1 ? "" : " to " + format(*values.rbegin()));
}

// Adds one overview row for a group of checks that have the same name and verdict.
void add_overview_row(const Result& result, const std::vector<std::size_t>& indices, Table& table) {
  constexpr std::size_t most_numbers = 4;
  constexpr std::size_t most_passing_subjects = 16;
  std::vector<int> numbers;
  numbers.reserve(indices.size());
  std::set<std::string> fabrics;
  std::set<std::string> subjects;
  std::set<std::uint64_t> sizes;
  std::set<double> speeds;
  std::set<double> floors;
  for (const std::size_t index : indices) {
    const CheckResult& check = result.checks[index];
    const auto& proof = check.transport.proof;
    numbers.push_back(static_cast<int>(index) + 1);
    fabrics.insert(check.fabric.value_or(check.transport.observed) +
                   (proof ? ", " + std::string(name_of(*proof)) : ""));
    for (const NodeResult& node : check.nodes) subjects.insert(node.name);
    if (check.nodes.empty() && check.source) subjects.insert(*check.source);
    if (check.bytes) sizes.insert(*check.bytes);
    if (check.busbw_gbs) speeds.insert(*check.busbw_gbs);
    if (check.floor_gbs) floors.insert(*check.floor_gbs);
  }
  const CheckResult& first = result.checks[indices.front()];
  TableRow& row =
      table.add_row({fold_numbers(numbers, most_numbers),
                     (first.benchmark ? first.name : "job") +
                         (indices.size() == 1 ? "" : " (" + counted(indices.size(), "check") + ")"),
                     std::string(name_of(first.verdict)), join(fabrics, "; "),
                     fold_hosts({subjects.begin(), subjects.end()},
                                first.verdict == Verdict::pass ? most_passing_subjects : max_hosts),
                     range_of(sizes, format_size), range_of(speeds, figure_or_dash), range_of(floors, figure_or_dash)});
  row.cells[2].style = CellStyle::status;
}

}  // namespace

Table check_overview(const Result& result, const std::vector<std::size_t>& order) {
  constexpr std::size_t most_listed = 40;
  Table table{.columns = {{"No."},
                          {"Check"},
                          {"Verdict"},
                          {"Fabric"},
                          {"On"},
                          {"Size", true},
                          {"busbw GB/s", true},
                          {"Floor GB/s", true}}};
  std::map<std::pair<Verdict, std::string>, std::vector<std::size_t>, std::greater<>> grouped;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const CheckResult& check = result.checks[order[place]];
    if (order.size() <= most_listed || (place < most_listed && check.verdict != Verdict::pass)) {
      add_overview_row(result, {order[place]}, table);
    } else {
      grouped[{check.verdict, check.benchmark ? check.name : ""}].push_back(order[place]);
    }
  }
  for (const auto& [key, indices] : grouped) add_overview_row(result, indices, table);
  return table;
}

}  // namespace fabricgate::report
