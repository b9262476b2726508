// Findings, grouped by id and cut short so that thousands of them still fit on a few pages.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

constexpr std::size_t most_groups_in_full = 60;
constexpr std::size_t most_entries_in_full = 4;    // in one group
constexpr std::size_t most_entries_in_brief = 60;  // in one group, after those in full

// The entries that have one id and one severity.
using Group = std::vector<const FoldedFinding*>;

// Groups the entries by id and severity, with the most severe group first.
std::vector<Group> group_by_id(const std::vector<FoldedFinding>& entries) {
  std::vector<Group> groups;
  std::map<std::pair<std::string, Severity>, std::size_t> index_by_key;
  for (const FoldedFinding& entry : entries) {
    const auto [found, is_new] = index_by_key.try_emplace({entry.id, entry.severity}, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(&entry);
  }
  std::ranges::stable_sort(groups, {}, [](const Group& group) { return group.front()->severity; });
  return groups;
}

std::string where(const FoldedFinding& entry, std::size_t most_nodes = max_hosts) {
  return std::string(trim(fold_hosts(entry.nodes, most_nodes) + " " + entry.device.value_or("")));
}

Html in_full(const FoldedFinding& entry) {
  const std::string_view severity = name_of(entry.severity);
  return markup("<article class='{}'><h3>{} {} <code class='soft'>{}</code></h3><p>{}{}</p>{}</article>\n",
                {severity, badge(severity), where(entry), entry.id, entry.message,
                 if_any(" <span class='soft'>({})</span>", entry.checks), field_list(entry.details)});
}

// One line for each entry from `first` on. Past a limit, only the entries' nodes are named.
Html in_brief(const Group& group, std::size_t first) {
  if (group.size() <= first) return {};
  const std::size_t end = first + most_entries_in_brief;
  Html rows;
  std::set<std::string> other_nodes;
  for (std::size_t index = first; index < group.size(); ++index) {
    const FoldedFinding& entry = *group[index];
    if (index < end) {
      rows += markup("<tr><td class='prose'>{}{}</td><td class='prose'>{}</td></tr>\n",
                     {where(entry), if_any("<div class='soft'>{}</div>", entry.places), entry.message});
      continue;
    }
    other_nodes.insert(entry.nodes.begin(), entry.nodes.end());
    other_nodes.insert(entry.place_nodes.begin(), entry.place_nodes.end());
  }
  if (group.size() > end) {
    rows +=
        markup("<tr><td class='prose'>{}</td><td>and {} more</td></tr>\n",
               {fold_hosts({other_nodes.begin(), other_nodes.end()}, max_hosts), std::to_string(group.size() - end)});
  }
  return markup("<h4>{} {}<code>{}</code> <span class='soft'>(their evidence is in the JSON result)</span></h4>{}",
                {badge(name_of(group.front()->severity)), first == 0 ? "" : "More of ", group.front()->id,
                 table(markup("<th>Where</th><th>What was seen</th>"), rows)});
}

}  // namespace

Html reasons(const ResultDescription& description) {
  constexpr std::size_t most = 5;
  constexpr std::size_t most_nodes = 4;
  const std::vector<Group> groups = group_by_id(description.findings);
  Html items;
  std::size_t listed = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const FoldedFinding& first = *groups[index].front();
    const std::size_t others = groups[index].size() - 1;
    if (first.severity == Severity::info) break;
    if (others == 0 && first.count == 1 && !first.device && description.headline.ends_with(first.message)) continue;
    if (++listed > most) continue;
    items += markup(
        "<li>{} {}{}{} <a href='#kind-{}'><code>{}</code></a></li>\n",
        {badge(name_of(first.severity)), if_any("<b>{}</b>: ", where(first, most_nodes)), first.message,
         others == 0 ? "" : " (and " + std::to_string(others) + " more like it)", std::to_string(index), first.id});
  }
  if (listed > most)
    items += markup("<li><a href='#findings'>and {} of finding</a></li>", {counted(listed - most, "more kind")});
  return if_any("<ul class='reasons'>{}</ul>", items);
}

Html findings(const std::vector<FoldedFinding>& entries) {
  if (entries.empty()) return {};
  const std::vector<Group> groups = group_by_id(entries);
  Html body;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Group& group = groups[index];
    const std::size_t full = index < most_groups_in_full ? std::min(group.size(), most_entries_in_full) : 0;
    Html shown;
    for (std::size_t entry = 0; entry < full; ++entry) shown += in_full(*group[entry]);
    body += markup("<div id='kind-{}'>{}{}</div>\n", {std::to_string(index), shown, in_brief(group, full)});
  }
  std::map<Severity, std::size_t> counts;
  for (const FoldedFinding& entry : entries) counts[entry.severity] += entry.count;
  return markup("<p class='lead'>{}, {} and {}. Findings that differ only in their node are shown as one.</p>\n{}",
                {counted(counts[Severity::error], "error"), counted(counts[Severity::warning], "warning"),
                 counted(counts[Severity::info], "note"), body});
}

}  // namespace fabricgate::report::html
