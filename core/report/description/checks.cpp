// Describes a check: its facts and its table of sizes or, in a dry run, its plan.
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/route.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

using Fields = std::vector<Field>;

std::string shape_of(const CheckResult& check) {
  Lines parts{check.benchmark ? std::string(name_of(check.engine)) + " engine" : "no benchmark"};
  if (check.library) parts.push_back(*check.library);
  if (check.collective) parts.push_back(*check.collective);
  if (check.cross_rail) parts.emplace_back("cross-rail");
  if (check.ranks)
    parts.push_back(counted(*check.ranks, "rank") + (check.hosts ? " on " + counted(*check.hosts, "host") : ""));
  if (check.lanes) parts.push_back(counted(*check.lanes, "lane") + " for each NIC");
  if (check.staged) parts.emplace_back("STAGED: one machine simulated the hosts");
  return join(parts);
}

void add_subject(const CheckResult& check, const Detail& detail, Fields& fields) {
  Lines names;
  std::ranges::transform(check.nodes, std::back_inserter(names), &NodeResult::name);
  if (names.empty()) {
    if (check.source) fields.push_back({"Source", {*check.source}});
  } else if (detail.extended || (check.engine == Engine::plugin && names.size() == 1)) {
    fields.push_back({names.size() == 1 ? "Node" : "Nodes", {fold_hosts(names)}});
  }
}

void add_fabric(const CheckResult& check, std::optional<Proof> proof, Fields& fields) {
  if (!check.fabric) return;
  fields.push_back({"Fabric",
                    {*check.fabric + (check.selected_by ? ", from " + *check.selected_by : "") +
                     (proof ? ": " + std::string(name_of(*proof)) : "")}});
}

std::string observed_transport(const CheckResult& check, const Detail& detail) {
  const TransportResult& transport = check.transport;
  if (!transport.gdr_share || check.engine != Engine::nccl) return transport.observed;
  std::string text = transport.observed + "; GPUDirect " + transport.gdr;
  if (transport.gdr == "partial")
    text += fmt::format(" ({:.0f}% of connections)", std::floor(*transport.gdr_share * 100));
  if (detail.extended && !transport.ranks_without_gdr.empty())
    text += "; missing on " + name_ranks(transport.ranks_without_gdr);
  return text;
}

std::string describe_use(const FeatureUse& feature) {
  const std::string asked = feature.required ? "required" : feature.requested ? "asked for" : "not asked for";
  if (feature.used == Proof::proven) return asked + "; it ran";
  return asked + (feature.used == Proof::disproven ? "; it did not run" : "; not known to have run") +
         (feature.reason.empty() ? "" : ": " + feature.reason);
}

void add_transport(const CheckResult& check, const Detail& detail, Fields& fields) {
  constexpr std::size_t most_quotes = 3;
  const TransportResult& transport = check.transport;
  fields.push_back({"Observed", {observed_transport(check, detail)}});
  if (transport.configured)
    fields.push_back(
        {"Link", {*transport.configured + ", as configured; the benchmark does not show which link it used"}});
  for (const Route& route : transport.routes) {
    if (route.transport != "NET" && route.span != Span::between_hosts) continue;
    fields.back().lines.push_back(counted(route.connections, "connection") + " via " + describe_route(route) +
                                  (route.devices.empty() ? "" : ": " + fold_hosts(route.devices)));
  }
  for (const FeatureUse& feature : transport.features) fields.push_back({feature.name, {describe_use(feature)}});
  if (!detail.extended && (transport.proof != Proof::proven || check.engine != Engine::nccl)) return;
  Field evidence{.label = "Evidence", .style = FieldStyle::quoted};
  for (const Quote& quote : transport.evidence) {
    if (evidence.lines.size() < most_quotes) evidence.lines.push_back(quote_line(quote));
  }
  fields.push_back(evidence);
}

// Shows what each NIC sent if there are few nodes, and otherwise only the range.
void add_counters(const CheckResult& check, Fields& fields) {
  constexpr std::size_t most_nodes = 4;
  if (!check.transport.counter_proof || check.nodes.empty()) return;
  const auto megabytes = [](std::uint64_t bytes) { return format_figure(static_cast<double>(bytes) / 1e6); };
  Lines lines{fmt::format("{}; each host must have sent {} MB or more", name_of(*check.transport.counter_proof),
                          megabytes(check.nodes.front().least_sent_bytes.value_or(0)))};
  std::set<std::uint64_t> loads;
  for (const NodeResult& node : check.nodes) {
    Lines nics;
    for (const NicTraffic& nic : node.traffic) {
      nics.push_back(nic.name + " " + (nic.sent_bytes ? megabytes(*nic.sent_bytes) + " MB" : "not checked"));
      if (nic.sent_bytes) loads.insert(*nic.sent_bytes);
    }
    if (check.nodes.size() <= most_nodes) lines.push_back(node.name + ": " + join(nics));
  }
  if (check.nodes.size() > most_nodes && !loads.empty())
    lines.push_back("each NIC sent " + megabytes(*loads.begin()) + " to " + megabytes(*loads.rbegin()) + " MB");
  fields.push_back({"Counters", lines});
}

Field ports_left_out(const CheckResult& check, const Detail& detail) {
  constexpr std::size_t most_on_a_page = 12;
  std::map<std::string, Lines> hosts_by_port;
  for (const NodeResult& node : check.nodes) {
    for (const LeftOut& port : node.left_out) hosts_by_port[port.name + ": " + port.reason].push_back(node.name);
  }
  Field field{"Left out"};
  for (const auto& [port, hosts] : hosts_by_port) field.lines.push_back(port + " (" + fold_hosts(hosts) + ")");
  if (detail.extended && field.lines.size() > most_on_a_page) {
    field.lines.resize(most_on_a_page);
    field.lines.push_back("and " + counted(hosts_by_port.size() - most_on_a_page, "more port"));
  }
  return field;
}

Field floor_of(const CheckResult& check) {
  if (!check.floor) return {"Floor", {check.floor_gbs ? format_figure(*check.floor_gbs) + " GB/s" : "none"}};
  const Floor& floor = *check.floor;
  return {"Floor",
          {fmt::format("{} GB/s ({}: {})", format_figure(floor.gbs), name_of(floor.origin), floor.arithmetic)}};
}

void add_speed(const CheckResult& check, const Detail& detail, Fields& fields) {
  if (check.busbw_gbs) {
    const std::string speed = format_figure(*check.busbw_gbs) + " GB/s at " + format_size(check.bytes.value_or(0));
    fields.push_back({"busbw", {speed}, FieldStyle::key});
  } else if (detail.extended) {
    fields.push_back({"busbw", {"not measured"}});
  }
  if (check.floor || detail.extended) fields.push_back(floor_of(check));
  if (check.line_rate_gbs && detail.extended)
    fields.push_back({"Line rate", {format_figure(*check.line_rate_gbs) + " GB/s for one node"}});
  if (check.latency)
    fields.push_back(
        {"Latency", {fmt::format("{:.1f} us at {}", check.latency->time_us, format_size(check.latency->bytes))}});
  if (check.paths) fields.push_back(describe_paths(*check.paths));
}

// An extended report (`detail.extended`) shows the speed first. The terminal shows it last, next to the table.
Fields measured_fields(const CheckResult& check, const Detail& detail) {
  Fields fields;
  if (detail.extended) add_speed(check, detail, fields);
  add_subject(check, detail, fields);
  fields.push_back({"Run", {shape_of(check) + (detail.extended && !check.completed ? ", did not complete" : "")}});
  add_fabric(check, check.transport.proof, fields);
  if (check.source || detail.extended) add_transport(check, detail, fields);
  add_counters(check, fields);
  fields.push_back(ports_left_out(check, detail));
  if (!detail.extended) add_speed(check, detail, fields);
  return fields;
}

// Merges the lines that `lines_of` returns for each node. A line that applies to only some nodes lists those nodes.
Field planned_for_nodes(const char* label, const CheckResult& check, Lines (*lines_of)(const NodeResult&)) {
  std::map<std::string, Lines> hosts_by_line;
  for (const NodeResult& node : check.nodes) {
    for (const std::string& line : lines_of(node)) hosts_by_line[line].push_back(node.name);
  }
  Field field{label};
  for (const auto& [line, hosts] : hosts_by_line)
    field.lines.push_back(hosts.size() == check.nodes.size() ? line : line + " on " + fold_hosts(hosts));
  return field;
}

Lines planned_platform(const NodeResult& node) {
  return node.platform ? Lines{*node.platform} : Lines();
}

Lines planned_nics(const NodeResult& node) {
  Lines names = node.nics;
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names.empty() ? Lines() : Lines{join(names) + " (from " + node.nics_origin.value_or("detection") + ")"};
}

Lines planned_env(const NodeResult& node) {
  Lines settings;
  for (const auto& [name, value] : node.env)
    settings.push_back(fmt::format("{}={} (from {})", name, value, value_of(node.env_origins, name)));
  return settings;
}

Fields planned_fields(const CheckResult& check, const Detail& detail) {
  Fields fields{{"Run", {shape_of(check) + (check.gated_bytes ? ", up to " + format_size(*check.gated_bytes) : "")}}};
  add_fabric(check, std::nullopt, fields);
  fields.insert(fields.end(),
                {planned_for_nodes("Platform", check, planned_platform), planned_for_nodes("NICs", check, planned_nics),
                 planned_for_nodes("Env", check, planned_env), ports_left_out(check, detail), floor_of(check)});
  return fields;
}

void add_size(const CheckResult& check, const Row& row, bool with_baseline, Table& table) {
  const int decimals = check.busbw_gbs.value_or(check.rows.back().algbw_gbs) < 1 ? 4 : 2;
  const auto speed = [&](double gbs) { return std::isnan(gbs) ? "-" : fmt::format("{:.{}f}", gbs, decimals); };
  Lines cells{format_size(row.bytes), fmt::format("{:.1f}", row.time_us), speed(row.algbw_gbs), speed(row.busbw_gbs)};
  if (with_baseline) {
    const auto known = std::ranges::find(check.baseline, row.bytes, &Expected::bytes);
    cells.push_back(known == check.baseline.end() ? "-" : speed(known->busbw_gbs));
    cells.push_back(known == check.baseline.end() ? "-" : speed(known->lowest_gbs));
  }
  TableRow& added = table.add_row(cells);
  added.cells.push_back(
      {row.wrong ? std::to_string(*row.wrong) : "-", row.wrong.value_or(0) == 0 ? CellStyle::plain : CellStyle::alarm});
  added.key = row.bytes == check.gated_bytes;
  if (added.key) added.mark = "gated";
}

// Keeps the last `most` sizes. The extended table also keeps the gated size and the first sizes with wrong sums.
Table table_of_sizes(const CheckResult& check, std::size_t most, const Detail& detail) {
  const bool with_baseline = detail.extended && !check.baseline.empty();
  Table table{.columns = {{"Size", true}, {"Time (us)", true}, {"algbw GB/s", true}, {"busbw GB/s", true}}};
  if (with_baseline) table.columns.insert(table.columns.end(), {{"Baseline", true}, {"Lowest healthy", true}});
  table.columns.push_back({"Wrong", true});
  for (std::size_t index = 0; index < check.rows.size(); ++index) {
    const Row& row = check.rows[index];
    const bool important = detail.extended && (row.bytes == check.gated_bytes || row.wrong.value_or(0) != 0);
    if (index + most >= check.rows.size() || (important && table.rows.size() < most))
      add_size(check, row, with_baseline, table);
  }
  if (table.rows.size() < check.rows.size())
    table.omitted = counted(check.rows.size() - table.rows.size(), "earlier row") + " in --format json";
  return table;
}

Block describe_check(const Result& result, std::size_t index, const Detail& detail) {
  const CheckResult& check = result.checks[index];
  Block block{.kind = BlockKind::check, .title = check_title(result, index)};
  if (result.dry_run) {
    block.fields = planned_fields(check, detail);
    return block;
  }
  block.status = name_of(check.verdict);
  block.fields = measured_fields(check, detail);
  block.chart = &check;
  block.table = table_of_sizes(
      check, result.checks.size() > 1 ? detail.sizes_of_several_checks : detail.sizes_of_one_check, detail);
  return block;
}

void sort_worst_first(const Result& result, std::vector<std::size_t>& indices) {
  std::ranges::stable_sort(indices, std::greater(), [&](std::size_t index) { return result.checks[index].verdict; });
}

}  // namespace

std::vector<std::size_t> worst_first(const Result& result) {
  std::vector<std::size_t> order(result.checks.size());
  std::iota(order.begin(), order.end(), 0);
  sort_worst_first(result, order);
  return order;
}

std::string check_title(const Result& result, std::size_t index) {
  const CheckResult& check = result.checks[index];
  return (result.checks.size() > 1 ? std::to_string(index + 1) + ". " : "") + (check.benchmark ? check.name : "job");
}

std::string collective_words(const CheckResult& check) {
  const std::optional<Collective> known =
      check.collective ? find_collective(*check.collective) : Collective::all_reduce;
  return std::string(traits_of(known.value_or(Collective::other)).words);
}

// The terminal shows every check in order. An extended report starts with an overview, and shows only the worst checks
// in full.
Section describe_checks(const Result& result, const std::vector<std::size_t>& chosen, bool is_sample,
                        const Detail& detail) {
  constexpr std::size_t most_in_full = 6;
  Section section{"checks", is_sample ? "What was measured" : "Checks"};
  std::vector<std::size_t> shown = chosen;
  if (detail.extended && chosen.size() > 1) {
    sort_worst_first(result, shown);
    Table overview = check_overview(result, shown);
    if (shown.size() > most_in_full) {
      shown.resize(most_in_full);
      overview.omitted =
          fmt::format("The worst {} follow in full; --format json has all {}", most_in_full, chosen.size());
    }
    section.blocks.push_back({.table = overview});
  }
  for (const std::size_t index : shown) {
    Block& block = section.blocks.emplace_back(describe_check(result, index, detail));
    if (is_sample) {
      // Hide the verdict. It covers all the nodes, and showing it here would seem to blame the one sampled pair.
      block.status.clear();
      block.subtitle = "one pair, as a sample of the trials";
      block.chart = nullptr;
    }
    if (!worst_paths(result.checks[index]).empty()) section.blocks.push_back(describe_bad_paths(result.checks[index]));
  }
  return section;
}

}  // namespace fabricgate::report
