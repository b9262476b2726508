// Findings, folded so that thousands of them still read as a few pages.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

constexpr std::size_t most_findings_in_full = 4;  // of a kind
constexpr std::size_t most_lines = 60;            // of a kind, after those
constexpr std::size_t most_kinds_in_full = 60;
constexpr std::size_t most_details = 6;

// Findings that differ only in their node.
struct Entry {
  const Finding* first = nullptr;
  std::set<std::string> nodes;
  std::set<int> checks;
  std::vector<Quote> evidence;
  std::vector<std::string> consequences;
  std::map<std::string, std::set<std::string>> places;

  void add(const Finding& finding) {
    if (finding.node) nodes.insert(*finding.node);
    if (finding.check && *finding.check < std::numeric_limits<int>::max()) checks.insert(*finding.check + 1);
    evidence.insert(evidence.end(), finding.evidence.begin(), finding.evidence.end());
    consequences.insert(consequences.end(), finding.consequences.begin(), finding.consequences.end());
    for (const Spot& spot : finding.places) {
      auto& devices = places[spot.node];
      if (spot.device) devices.insert(*spot.device);
    }
  }
};

// Those of one id and severity.
struct Kind {
  std::vector<Entry> entries;
  std::size_t count = 0;
  const Finding& first() const { return *entries.front().first; }
};

std::vector<Kind> fold(const std::vector<Finding>& all) {
  std::vector<Kind> kinds;
  std::map<std::pair<std::string, Severity>, std::size_t> kind_index;
  std::map<std::tuple<std::size_t, std::optional<std::string>, std::string, std::string>, std::size_t> entry_index;
  for (const Finding& finding : all) {
    const auto [kind, new_kind] = kind_index.try_emplace({finding.id, finding.severity}, kinds.size());
    if (new_kind) kinds.emplace_back();
    std::vector<Entry>& entries = kinds[kind->second].entries;
    const auto [entry, new_entry] =
        entry_index.try_emplace({kind->second, finding.device, finding.message, finding.remedy}, entries.size());
    if (new_entry) entries.push_back({&finding});
    entries[entry->second].add(finding);
    ++kinds[kind->second].count;
  }
  std::ranges::stable_sort(kinds, {}, [](const Kind& kind) { return kind.first().severity; });
  return kinds;
}

std::string names(const std::set<std::string>& all, std::size_t most = max_hosts) {
  return fold_hosts({all.begin(), all.end()}, most);
}

std::string where(const Entry& entry, std::size_t most = max_hosts) {
  return std::string(trim(names(entry.nodes, most) + " " + entry.first->device.value_or("")));
}

Html places(const Entry& entry) {
  std::map<std::set<std::string>, std::set<std::string>> nodes_by_devices;
  for (const auto& [node, devices] : entry.places) nodes_by_devices[devices].insert(node);
  std::vector<std::string> groups;
  groups.reserve(nodes_by_devices.size());
  for (const auto& [devices, nodes] : nodes_by_devices)
    groups.push_back(names(nodes) + (devices.empty() ? "" : ": " + names(devices)));
  std::ranges::sort(groups);
  return join(groups, "; ");
}

Html consequences(const std::vector<std::string>& all) {
  std::vector<std::string> shown;
  std::set<std::string> seen;
  for (const std::string& line : all) {
    if (seen.insert(line).second && shown.size() < most_details) shown.push_back(line);
  }
  if (seen.size() > shown.size()) shown.push_back("and " + counted(seen.size() - shown.size(), "more symptom"));
  return shown.size() == 1 ? Html(shown.front()) : bullets(shown);
}

Html in_full(const Entry& entry, bool several_checks) {
  const Finding& finding = *entry.first;
  Html facts = fact("Places", places(entry));
  if (several_checks) facts += fact("Check", fold_numbers({entry.checks.begin(), entry.checks.end()}));
  facts += fact("Evidence", quotes(entry.evidence, most_details));
  facts += fact("It led to", consequences(entry.consequences));
  facts += fact("Remedy", finding.remedy);
  return markup("<article class='{}'><h3>{} {} <code class='soft'>{}</code></h3><p>{}</p>{}</article>\n",
                {name_of(finding.severity), badge(name_of(finding.severity)), where(entry), finding.id, finding.message,
                 if_any("<dl>{}</dl>", facts)});
}

// The entries from `first` on, a line each. Past a limit, only their nodes are named.
Html in_brief(const Kind& kind, std::size_t first) {
  if (kind.entries.size() <= first) return {};
  Html rows;
  std::set<std::string> further;
  for (std::size_t index = first; index < kind.entries.size(); ++index) {
    const Entry& entry = kind.entries[index];
    if (index < first + most_lines) {
      rows += markup("<tr><td class='prose'>{}{}</td><td class='prose'>{}</td></tr>\n",
                     {where(entry), if_any("<div class='soft'>{}</div>", places(entry)), entry.first->message});
      continue;
    }
    further.insert(entry.nodes.begin(), entry.nodes.end());
    for (const auto& [node, devices] : entry.places) further.insert(node);
  }
  if (kind.entries.size() > first + most_lines) {
    rows += markup("<tr><td class='prose'>{}</td><td>and {} more</td></tr>\n",
                   {names(further), std::to_string(kind.entries.size() - first - most_lines)});
  }
  return markup("<h4>{} {}<code>{}</code> <span class='soft'>with their evidence in the JSON result</span></h4>{}",
                {badge(name_of(kind.first().severity)), first == 0 ? "" : "More of ", kind.first().id,
                 table(markup("<th>Where</th><th>What was seen</th>"), rows)});
}

}  // namespace

Html quotes(const std::vector<Quote>& evidence, std::size_t most) {
  Html lines;
  for (std::size_t index = 0; index < std::min(evidence.size(), most); ++index) {
    const Quote& quote = evidence[index];
    lines += markup("<span class='soft'>{}{}</span> {}\n",
                    {quote.file, quote.line == 0 ? "" : ":" + std::to_string(quote.line), quote.text});
  }
  if (evidence.size() > most) lines += "and " + counted(evidence.size() - most, "more line");
  return if_any("<pre>{}</pre>", lines);
}

Html reasons(const Result& result, const std::string& headline) {
  constexpr std::size_t most = 5;
  const std::vector<Kind> kinds = fold(result.findings);
  Html items;
  std::size_t listed = 0;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const Kind& kind = kinds[index];
    const Finding& finding = kind.first();
    if (finding.severity == Severity::info) break;
    if (kind.count == 1 && !finding.device && headline.ends_with(finding.message)) continue;
    if (++listed > most) continue;
    const std::size_t others = kind.entries.size() - 1;
    items += markup(
        "<li>{} {}{}{} <a href='#kind-{}'><code>{}</code></a></li>\n",
        {badge(name_of(finding.severity)), if_any("<b>{}</b>: ", where(kind.entries.front(), 4)), finding.message,
         others == 0 ? "" : " (and " + std::to_string(others) + " more like it)", std::to_string(index), finding.id});
  }
  if (listed > most)
    items += markup("<li><a href='#findings'>and {} of finding</a></li>", {counted(listed - most, "more kind")});
  return if_any("<ul class='reasons'>{}</ul>", items);
}

Html findings(const Result& result) {
  const std::vector<Kind> kinds = fold(result.findings);
  Html body;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const Kind& kind = kinds[index];
    const std::size_t full = index < most_kinds_in_full ? std::min(kind.entries.size(), most_findings_in_full) : 0;
    Html entries;
    for (std::size_t entry = 0; entry < full; ++entry)
      entries += in_full(kind.entries[entry], result.checks.size() > 1);
    body += markup("<div id='kind-{}'>{}{}</div>\n", {std::to_string(index), entries, in_brief(kind, full)});
  }
  if (body.empty()) return {};
  const auto count = [&](Severity severity) {
    return std::ranges::count(result.findings, severity, &Finding::severity);
  };
  return markup("<p class='lead'>{}, {} and {}. Findings that differ only in their node are shown as one.</p>\n{}",
                {counted(count(Severity::error), "error"), counted(count(Severity::warning), "warning"),
                 counted(count(Severity::info), "note"), body});
}

}  // namespace fabricgate::report::html
