// What the pairs showed about the network between healthy nodes: groups, bad paths, and how many pairs were tried.
#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

std::size_t most_network_lines(const Detail& detail) {
  return detail.extended ? 100 : 16;
}

void add_omitted_count(std::size_t all, std::size_t shown, Lines& lines) {
  if (all > shown) lines.push_back(fmt::format("and {} more; --format json lists them all", all - shown));
}

std::string against_typical(const Localization& search) {
  return search.typical_gbs ? ", where a healthy pair reaches " + format_figure(*search.typical_gbs) + " GB/s" : "";
}

Block groups_ticket(const Localization& search, const Detail& detail) {
  constexpr std::size_t most_names = 32;
  const std::string between =
      search.between_groups_gbs ? "reaches " + format_figure(*search.between_groups_gbs) + " GB/s" : "fails";
  Lines lines{"A pair from two groups " + between + against_typical(search) + ". The nodes are not at fault."};
  const std::size_t shown = std::min(search.groups.size(), most_network_lines(detail));
  for (std::size_t index = 0; index < shown; ++index) {
    const Lines& group = search.groups[index];
    lines.push_back(fmt::format("Group {}, {}: {}", index + 1, counted(group.size(), "node"),
                                fold_hosts(group, detail.extended ? max_hosts : most_names)));
  }
  add_omitted_count(search.groups.size(), shown, lines);
  lines.emplace_back(
      "Next: Find the switch that each group shares, and check its uplinks and routing. Oversubscribed uplinks can "
      "look the same; localize --topology tells them apart.");
  return {.kind = BlockKind::ticket,
          .status = "faulty",
          .title = "the network between " + counted(search.groups.size(), "group") + " of nodes",
          .lines = lines};
}

bool has_certain_path(const Localization& search) {
  return std::ranges::any_of(search.paths, &FailingPath::certain);
}

std::string count_paths(const Localization& search) {
  return counted(search.paths.size(), has_certain_path(search) ? "bad path" : "suspected path");
}

Block bad_paths_ticket(const Localization& search, const Detail& detail) {
  Lines lines{"These nodes pass with other partners, but not with each other" + against_typical(search) + "."};
  const std::size_t shown = std::min(search.paths.size(), most_network_lines(detail));
  for (const FailingPath& path : std::span(search.paths).first(shown))
    lines.push_back(join(path.nodes, " and ") + ": " +
                    (path.busbw_gbs ? format_figure(*path.busbw_gbs) + " GB/s" : "failed") +
                    (path.certain ? "" : " (in one run, which was not repeated)"));
  add_omitted_count(search.paths.size(), shown, lines);
  lines.push_back(std::string("Next: Check the links and routes between their switches.") +
                  (search.topology ? "" : " localize --topology tests the switches."));
  return {.kind = BlockKind::ticket,
          .status = has_certain_path(search) ? "faulty" : "undecided",
          .title = count_paths(search) + " between healthy nodes",
          .lines = lines};
}

}  // namespace

Lines network_faults(const Localization& search) {
  Lines faults;
  if (!search.groups.empty()) faults.push_back(counted(search.groups.size(), "group"));
  if (!search.paths.empty()) faults.push_back(count_paths(search));
  return faults;
}

std::vector<Block> describe_network(const Localization& search, const Detail& detail) {
  std::vector<Block> blocks;
  if (!search.groups.empty()) blocks.push_back(groups_ticket(search, detail));
  if (!search.paths.empty()) blocks.push_back(bad_paths_ticket(search, detail));
  return blocks;
}

std::string describe_pairs_tried(const Localization& search) {
  std::string tried =
      fmt::format("{} of {} tried", search.pairs_tried, counted(search.pairs_possible, "possible pair"));
  if (search.pairs_tried >= search.pairs_possible) return tried;
  return tried +
         (search.paths.empty() ? "; a bad path among the rest would not show" : "; there may be more bad paths");
}

}  // namespace fabricgate::report
