// Each check's facts, chart and table, under an overview when there are several.
#include <cmath>
#include <numeric>
#include <set>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "model/route.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

constexpr std::size_t most_in_full = 6;
constexpr std::size_t most_listed = 40;
constexpr std::size_t most_rows = 48;

std::string shape(const CheckResult& check) {
  std::vector<std::string> parts{std::string(name_of(check.engine)) + " engine"};
  if (check.library) parts.push_back(*check.library);
  if (check.collective) parts.push_back(*check.collective);
  if (check.ranks)
    parts.push_back(counted(*check.ranks, "rank") + (check.hosts ? " on " + counted(*check.hosts, "host") : ""));
  if (check.staged) parts.emplace_back("staged");
  if (!check.completed) parts.emplace_back("did not complete");
  return join(parts);
}

void add_nodes(const CheckResult& check, std::set<std::string>& names) {
  for (const NodeResult& node : check.nodes) names.insert(node.name);
}

std::string subject(const CheckResult& check) {
  std::set<std::string> names;
  add_nodes(check, names);
  return names.empty() ? check.source.value_or("") : fold_hosts({names.begin(), names.end()});
}

Html transport(const CheckResult& check) {
  const TransportResult& seen = check.transport;
  std::string fabric = check.fabric.value_or("");
  if (check.fabric && check.selected_by) fabric += ", from " + *check.selected_by;
  Html facts = fact("Fabric", fabric);
  std::string observed = seen.observed;
  if (seen.proof) observed += "; the intended fabric is " + std::string(name_of(*seen.proof));
  if (seen.counter_proof) observed += "; by the NICs' counters, " + std::string(name_of(*seen.counter_proof));
  Html routes = observed;
  for (const Route& route : seen.routes) {
    if (route.transport != "NET" && route.span != Span::between_hosts) continue;
    routes += markup(
        "<div class='soft'>{} via {}{}</div>",
        {counted(route.connections, "connection"), describe_route(route), if_any(": {}", fold_hosts(route.devices))});
  }
  facts += fact("Observed", routes);
  if (seen.configured) facts += fact("Link", *seen.configured + ", as configured; the benchmark does not show it");
  if (seen.gdr_share && check.engine == Engine::nccl) {
    facts += fact("GPUDirect", markup("{}: {} of network connections{}",
                                      {seen.gdr, percent(std::floor(*seen.gdr_share * 100) / 100),
                                       if_any("; missing on ranks {}", fold_numbers(seen.ranks_without_gdr))}));
  }
  return facts += fact("Evidence", quotes(seen.evidence, 3));
}

Html left_out(const CheckResult& check) {
  constexpr std::size_t most = 12;
  std::map<std::string, std::vector<std::string>> hosts_by_port;
  for (const NodeResult& node : check.nodes) {
    for (const LeftOut& port : node.left_out) hosts_by_port[port.name + ": " + port.reason].push_back(node.name);
  }
  Html lines;
  std::size_t count = 0;
  for (const auto& [port, hosts] : hosts_by_port) {
    if (++count <= most) lines += markup("<div>{} <span class='soft'>{}</span></div>", {port, fold_hosts(hosts)});
  }
  if (count > most) lines += "and " + counted(count - most, "more port");
  return lines;
}

Html facts_of(const CheckResult& check) {
  Html facts = fact("busbw", check.busbw_gbs ? markup("<b>{} GB/s</b> at {}",
                                                      {figure(check.busbw_gbs), format_size(check.bytes.value_or(0))})
                                             : "not measured");
  facts += fact("Floor", check.floor
                             ? markup("{} GB/s <span class='soft'>{}: {}</span>",
                                      {figure(check.floor->gbs), name_of(check.floor->origin), check.floor->arithmetic})
                             : "none");
  if (check.line_rate_gbs) facts += fact("Line rate", figure(check.line_rate_gbs) + " GB/s for one node");
  facts += fact("Run", shape(check));
  facts += fact(check.nodes.empty() ? "Source" : "Nodes", subject(check));
  facts += transport(check);
  facts += fact("Ports left out", left_out(check));
  return markup("<dl>{}</dl>\n", {facts});
}

Html size_row(const CheckResult& check, const Row& row) {
  Html expected;
  if (!check.baseline.empty()) {
    const auto known = std::ranges::find(check.baseline, row.bytes, &Expected::bytes);
    expected = known == check.baseline.end() ? markup("<td class='n'>–</td><td class='n'>–</td>")
                                             : markup("<td class='n'>{}</td><td class='n'>{}</td>",
                                                      {figure(known->busbw_gbs), figure(known->lowest_gbs)});
  }
  const bool gated = row.bytes == check.gated_bytes;
  const std::string wrong = row.wrong ? std::to_string(*row.wrong) : "not checked";
  return markup(
      "<tr class='{}'><td class='n'>{}{}</td><td class='n'>{}</td><td class='n'>{}</td><td class='n'>{}</td>{}"
      "<td class='n'>{}</td></tr>\n",
      {gated ? "key" : "", gated ? "gated: " : "", format_size(row.bytes), tenths(row.time_us), figure(row.algbw_gbs),
       figure(row.busbw_gbs), expected,
       row.wrong.value_or(0) == 0 ? Html(wrong) : markup("<b class='badge error'>{}</b>", {wrong})});
}

// A long table keeps its end, the gated size and its first wrong rows.
Html size_table(const CheckResult& check) {
  Html rows;
  std::size_t shown = 0;
  for (std::size_t index = 0; index < check.rows.size(); ++index) {
    const Row& row = check.rows[index];
    const bool telling = row.bytes == check.gated_bytes || row.wrong.value_or(0) != 0;
    if (index + most_rows < check.rows.size() && (!telling || shown >= most_rows)) continue;
    rows += size_row(check, row);
    ++shown;
  }
  Html whole = table(
      markup(
          "<th class='n'>Size</th><th class='n'>Time, µs</th><th class='n'>algbw, GB/s</th>"
          "<th class='n'>busbw, GB/s</th>{}<th class='n'>Wrong values</th>",
          {check.baseline.empty() ? Html() : markup("<th class='n'>Baseline</th><th class='n'>Lowest healthy</th>")}),
      rows);
  if (shown == check.rows.size()) return whole;
  return whole +=
         markup("<p class='soft'>The JSON result has {}.</p>", {counted(check.rows.size() - shown, "more row")});
}

// The checks of one name and verdict, in one line.
Html overview_row(const Result& result, const std::vector<std::size_t>& indices) {
  const CheckResult& first = result.checks[indices.front()];
  std::vector<int> numbers;
  numbers.reserve(indices.size());
  std::set<std::string> subjects;
  std::set<double> speeds;
  std::set<double> floors;
  for (const std::size_t index : indices) {
    const CheckResult& check = result.checks[index];
    numbers.push_back(static_cast<int>(index) + 1);
    add_nodes(check, subjects);
    if (check.nodes.empty() && check.source) subjects.insert(*check.source);
    if (check.busbw_gbs) speeds.insert(*check.busbw_gbs);
    if (check.floor_gbs) floors.insert(*check.floor_gbs);
  }
  const auto range = [](const std::set<double>& values) {
    if (values.empty()) return figure(std::nullopt);
    return figure(*values.begin()) + (values.size() == 1 ? "" : " to " + figure(*values.rbegin()));
  };
  return markup(
      "<tr><td>{}</td><td>{}</td><td class='prose'>{}{}</td><td class='prose'>{}</td><td class='n'>{}</td>"
      "<td class='n'>{}</td></tr>\n",
      {fold_numbers(numbers, 4), badge(name_of(first.verdict)), first.name,
       indices.size() == 1 ? "" : " (" + counted(indices.size(), "check") + ")",
       fold_hosts({subjects.begin(), subjects.end()}, first.verdict == Verdict::pass ? 16 : max_hosts), range(speeds),
       range(floors)});
}

Html overview(const Result& result, const std::vector<std::size_t>& order) {
  if (order.size() < 2) return {};
  Html rows;
  std::map<std::pair<Verdict, std::string>, std::vector<std::size_t>, std::greater<>> folded;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const CheckResult& check = result.checks[order[place]];
    if (order.size() <= most_listed || (place < most_listed && check.verdict != Verdict::pass)) {
      rows += overview_row(result, {order[place]});
    } else {
      folded[{check.verdict, check.name}].push_back(order[place]);
    }
  }
  for (const auto& [key, indices] : folded) rows += overview_row(result, indices);
  return table(markup("<th>No.</th><th>Verdict</th><th>Check</th><th>On</th><th class='n'>busbw, GB/s</th>"
                      "<th class='n'>Floor</th>"),
               rows);
}

}  // namespace

std::vector<std::size_t> worst_first(const Result& result) {
  std::vector<std::size_t> order(result.checks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return result.checks[index].verdict; });
  return order;
}

std::string check_title(const Result& result, std::size_t index) {
  return (result.checks.size() > 1 ? std::to_string(index + 1) + ". " : "") + result.checks[index].name;
}

Html checks(const Document& document) {
  const Result& result = document.result;
  const std::vector<std::size_t> order = worst_first(result);
  Html body = overview(result, order);
  if (order.size() > most_in_full) {
    body += markup("<p class='soft'>The first {} of these follow in full. The JSON result has all {}.</p>",
                   {std::to_string(most_in_full), std::to_string(order.size())});
  }
  for (std::size_t place = 0; place < std::min(order.size(), most_in_full); ++place) {
    const CheckResult& check = result.checks[order[place]];
    // A search's check has the whole fleet's verdict and one pair's figures, and that pair is not to blame.
    const Html heading = document.localization
                             ? markup("{} <span class='soft'>one pair, as a sample of the trials</span>", {check.name})
                             : markup("{} {}", {badge(name_of(check.verdict)), check_title(result, order[place])});
    body += markup("<div class='check'><h3>{}</h3>\n{}{}{}</div>\n",
                   {heading, facts_of(check), document.localization ? Html() : busbw_chart(check), size_table(check)});
  }
  return body;
}

}  // namespace fabricgate::report::html
