// Describes the paths between NICs that an all-to-all timed.
#include <fmt/format.h>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

constexpr std::size_t most_paths_shown = 12;

std::string verdict_on(const TimedPaths& paths) {
  if (paths.bad.size() >= TimedPaths::most_bad) return fmt::format("{} or more are slow or dead", paths.bad.size());
  const auto dead = std::ranges::count(paths.bad, 0.0, &PathResult::gbs);
  Lines parts;
  if (const auto slow = std::ssize(paths.bad) - dead; slow != 0) parts.push_back(fmt::format("{} slow", slow));
  if (dead != 0) parts.push_back(fmt::format("{} dead", dead));
  if (paths.cpu_bound != 0)
    parts.push_back(fmt::format("{} not judged, as the CPU may have set their speed", paths.cpu_bound));
  return parts.empty() ? "none is slow" : join(parts);
}

std::string share_of_typical(const PathResult& path, std::optional<double> typical_gbs) {
  return path.gbs > 0 && typical_gbs > 0 ? fmt::format("{:.0f}%", 100 * path.gbs / *typical_gbs) : "-";
}

std::string end_of(const std::string& host, const std::string& nic) {
  return nic.empty() ? host : host + " " + nic;
}

}  // namespace

std::span<const PathResult> worst_paths(const CheckResult& check) {
  if (!check.paths) return {};
  return std::span(check.paths->bad).first(std::min(check.paths->bad.size(), most_paths_shown));
}

std::string path_ends(const PathResult& path) {
  return end_of(path.from, path.from_nic) + " to " + end_of(path.to, path.to_nic);
}

Field describe_paths(const TimedPaths& paths) {
  const std::string done =
      paths.typical_gbs ? "timed, typically " + format_figure(*paths.typical_gbs) + " GB/s" : "tried";
  return {"Paths", {fmt::format("{} {}; {}", paths.count, done, verdict_on(paths))}};
}

Block describe_bad_paths(const CheckResult& check) {
  Table table{.caption = "Slow and dead paths, slowest first",
              .columns = {{"From"}, {"To"}, {"GB/s", true}, {"Of typical", true}}};
  for (const PathResult& path : worst_paths(check)) {
    TableRow& row = table.add_row({end_of(path.from, path.from_nic), end_of(path.to, path.to_nic),
                                   path.gbs > 0 ? format_figure(path.gbs) : "dead",
                                   share_of_typical(path, check.paths->typical_gbs)});
    row.cells[2].style = CellStyle::alarm;
  }
  if (const std::size_t more = check.paths->bad.size() - table.rows.size(); more != 0)
    table.omitted = "and " + counted(more, "more path") + " in --format json";
  return {.kind = BlockKind::bad_paths, .table = table};
}

}  // namespace fabricgate::report
