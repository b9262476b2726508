#include "judge/host/path_words.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

using Partners = std::map<std::string_view, std::set<std::string_view>>;

std::string list_ends(std::span<const MeshPath> bad, const PathTable& table) {
  constexpr std::size_t most_listed = 6;
  const auto name = [&](const PathEnd& end) { return fmt::format("{} ({})", end.host, table.nic_at(end)); };
  std::set<std::pair<PathEnd, PathEnd>> directed;
  for (const MeshPath& path : bad) directed.emplace(path.from, path.to);
  std::vector<std::string> listed;
  std::size_t unlisted = bad.size();
  for (const MeshPath& path : bad) {
    if (listed.size() == most_listed) break;
    if (directed.erase({path.from, path.to}) == 0) continue;
    if (directed.erase({path.to, path.from}) != 0) {
      listed.push_back(name(std::min(path.from, path.to)) + " <-> " + name(std::max(path.from, path.to)));
    } else {
      listed.push_back(name(path.from) + " -> " + name(path.to));
    }
    unlisted = directed.size();
  }
  return join(listed) + (unlisted == 0 ? "" : ", and " + std::to_string(unlisted) + " more");
}

// Splits the hosts into two sides, such that every bad path leads from one side to the other. Null if there is no such
// split, or more than one.
std::optional<std::array<std::vector<std::string>, 2>> two_sides(const Partners& partners) {
  std::map<std::string_view, bool> side_of{{partners.begin()->first, false}};
  for (std::vector waiting{partners.begin()->first}; !waiting.empty();) {
    const std::string_view host = waiting.back();
    waiting.pop_back();
    const bool other_side = !side_of.at(host);
    for (const std::string_view partner : partners.at(host)) {
      const auto [entry, added] = side_of.try_emplace(partner, other_side);
      if (entry->second != other_side) return std::nullopt;
      if (added) waiting.push_back(partner);
    }
  }
  if (side_of.size() != partners.size()) return std::nullopt;
  std::array<std::vector<std::string>, 2> sides;
  for (const auto& [host, side] : side_of) sides.at(side ? 1 : 0).emplace_back(host);
  return sides;
}

// The host at one end of every bad path, if one of its NICs is bad with each of several other hosts.
std::optional<std::string_view> common_host(std::span<const MeshPath> bad, int hosts) {
  std::map<PathEnd, std::set<std::string_view>> partners;
  for (const MeshPath& path : bad) {
    if (path.from.host == path.to.host) continue;
    partners[path.from].insert(path.to.host);
    partners[path.to].insert(path.from.host);
  }
  for (const auto& [nic, others] : partners) {
    const auto touches = [host = nic.host](const MeshPath& path) {
      return path.from.host == host || path.to.host == host;
    };
    if (hosts > 2 && std::ssize(others) == hosts - 1 && std::ranges::all_of(bad, touches)) return nic.host;
  }
  return std::nullopt;
}

void name_node(const std::string& host, std::span<const MeshPath> bad, const PathTable& table, Finding& finding) {
  std::set<PathEnd> ends;
  for (const MeshPath& path : bad) ends.insert(path.from.host == host ? path.from : path.to);
  finding.node = host;
  if (ends.size() == 1) finding.device = table.nic_at(*ends.begin());
  finding.message += ". They all lead to or from " + (finding.device ? *finding.device + " on " : "") + host;
  finding.remedy =
      "Check that node's NICs, cables and switch ports. If no other node of this run is under its switch, "
      "check that switch's uplinks first.";
}

}  // namespace

void locate(std::span<const MeshPath> bad, const PathTable& table, int hosts, Finding& finding) {
  finding.message += ": " + list_ends(bad, table);
  if (const auto host = common_host(bad, hosts)) return name_node(std::string(*host), bad, table, finding);
  Partners partners;
  for (const MeshPath& path : bad) {
    partners[path.from.host].insert(path.to.host);
    partners[path.to.host].insert(path.from.host);
  }
  const auto sides = partners.size() > 2 ? two_sides(partners) : std::nullopt;
  if (!sides) return;
  finding.message += ". They all lie between " + fold_hosts(sides->front()) + " and " + fold_hosts(sides->back());
}

}  // namespace fabricgate::judge
