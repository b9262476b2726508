#include "report/text/text_report.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "model/route.hpp"
#include "report/text/text_plan.hpp"

namespace fabricgate::report {
namespace {

std::string field(std::string_view label, const std::string& value) {
  return fmt::format("  {:<10} {}\n", label, printable(value));
}

std::string describe_shape(const CheckResult& check) {
  std::vector<std::string> parts{std::string(name_of(check.engine)) + " engine"};
  if (check.library) parts.push_back(*check.library);
  if (check.collective) parts.push_back(*check.collective);
  if (check.ranks)
    parts.push_back(counted(*check.ranks, "rank") + (check.hosts ? " on " + counted(*check.hosts, "host") : ""));
  if (check.staged) parts.emplace_back("STAGED: the hosts were played by one machine");
  return join(parts);
}

std::string describe_transport(const CheckResult& check) {
  const TransportResult& transport = check.transport;
  std::string text = transport.observed;
  if (transport.gdr_share && check.engine == Engine::nccl) {
    text += "; GPUDirect " + transport.gdr;
    if (transport.gdr == "partial")
      text += fmt::format(" ({}% of connections)", static_cast<int>(*transport.gdr_share * 100));
  }
  text = field("observed", text);
  if (transport.configured)
    text += field("link", *transport.configured + ", as configured; the benchmark does not show it");
  for (const Route& route : transport.routes) {
    if (route.transport != "NET" && route.span != Span::between_hosts) continue;
    text += field("", counted(route.connections, "connection") + " via " + describe_route(route) +
                          (route.devices.empty() ? "" : ": " + fold_hosts(route.devices)));
  }
  if (transport.proof != Proof::proven || check.engine != Engine::nccl) return text;
  for (std::size_t index = 0; index < std::min<std::size_t>(transport.evidence.size(), 3); ++index) {
    const Quote& quote = transport.evidence[index];
    text += field(index == 0 ? "evidence" : "", fmt::format("{}:{}: {}", quote.file, quote.line, quote.text));
  }
  return text;
}

// For a few nodes each NIC is shown, and for many, the range.
std::string describe_counters(const CheckResult& check) {
  constexpr std::size_t most_nodes = 4;
  if (!check.transport.counter_proof) return "";
  const auto megabytes = [](std::uint64_t bytes) { return format_figure(static_cast<double>(bytes) / 1e6); };
  std::string text = field(
      "counters", fmt::format("{}; each host must have sent {} MB or more", name_of(*check.transport.counter_proof),
                              megabytes(check.nodes.front().least_sent_bytes.value_or(0))));
  std::set<std::uint64_t> loads;
  for (const NodeResult& node : check.nodes) {
    std::vector<std::string> nics;
    for (const NicTraffic& nic : node.traffic) {
      nics.push_back(nic.name + " " + (nic.sent_bytes ? megabytes(*nic.sent_bytes) + " MB" : "not checked"));
      if (nic.sent_bytes) loads.insert(*nic.sent_bytes);
    }
    if (check.nodes.size() <= most_nodes) text += field("", node.name + ": " + join(nics));
  }
  return check.nodes.size() <= most_nodes ? text
                                          : text + field("", "each NIC sent " + megabytes(*loads.begin()) + " to " +
                                                                 megabytes(*loads.rbegin()) + " MB");
}

std::string describe_left_out(const CheckResult& check) {
  std::map<std::string, std::vector<std::string>> hosts_by_port;
  for (const NodeResult& node : check.nodes) {
    for (const LeftOut& port : node.left_out) hosts_by_port[port.name + ": " + port.reason].push_back(node.name);
  }
  std::string text;
  for (const auto& [port, hosts] : hosts_by_port) {
    text += field(text.empty() ? "left out" : "", port + " (" + fold_hosts(hosts) + ")");
  }
  return text;
}

std::string describe_floor(const Floor& floor) {
  return field("floor",
               fmt::format("{} GB/s ({}: {})", format_figure(floor.gbs), name_of(floor.origin), floor.arithmetic));
}

std::string table(const CheckResult& check, std::size_t most_rows, const Palette& palette) {
  if (check.rows.empty()) return "";
  const auto line = [](const auto&... cells) { return fmt::format("  {:>14} {:>12} {:>11} {:>11} {:>7}", cells...); };
  std::string text =
      "\n" + palette.paint(Tone::faint, line("size", "time (us)", "algbw GB/s", "busbw GB/s", "wrong")) + "\n";
  const std::size_t first = check.rows.size() - std::min(check.rows.size(), most_rows);
  if (first > 0) text += "  (" + counted(first, "earlier row") + " in --format json)\n";
  for (std::size_t index = first; index < check.rows.size(); ++index) {
    const Row& row = check.rows[index];
    const int decimals = check.busbw_gbs.value_or(check.rows.back().algbw_gbs) < 1 ? 4 : 2;
    text += line(format_size(row.bytes), fmt::format("{:.1f}", row.time_us),
                 fmt::format("{:.{}f}", row.algbw_gbs, decimals),
                 std::isnan(row.busbw_gbs) ? "-" : fmt::format("{:.{}f}", row.busbw_gbs, decimals),
                 row.wrong ? std::to_string(*row.wrong) : "-");
    text += row.bytes == check.gated_bytes ? "  <- gated\n" : "\n";
  }
  return text;
}

std::string text_check(const CheckResult& check, const std::string& number, std::size_t most_rows,
                       const Palette& palette) {
  std::string text =
      "\n" + number + palette.paint(Tone::strong, printable(check.name)) + ": " + badge(check.verdict, palette) + "\n";
  if (check.engine == Engine::plugin && check.nodes.size() == 1) text += field("node", check.nodes.front().name);
  if (check.source && check.nodes.empty()) text += field("source", *check.source);
  text += field("run", describe_shape(check));
  if (check.fabric) {
    const std::optional<Proof>& proof = check.transport.proof;
    text += field("fabric", *check.fabric + (check.selected_by ? ", from " + *check.selected_by : "") +
                                (proof ? ": " + std::string(name_of(*proof)) : ""));
  }
  if (check.source) text += describe_transport(check);
  text += describe_counters(check) + describe_left_out(check);
  if (check.busbw_gbs)
    text += field("busbw", format_figure(*check.busbw_gbs) + " GB/s at " + format_size(*check.bytes));
  if (check.floor) text += describe_floor(*check.floor);
  return text + table(check, most_rows, palette);
}

std::string text_plan(const CheckResult& check, const std::string& number, const Palette& palette) {
  std::string text = "\n" + number + palette.paint(Tone::strong, printable(check.name)) + "\n";
  text += field("run", describe_shape(check) + (check.gated_bytes ? ", up to " + format_size(*check.gated_bytes) : ""));
  if (check.fabric) text += field("fabric", *check.fabric + (check.selected_by ? ", from " + *check.selected_by : ""));
  for (const auto& [label, words] : plan_lines(check)) text += field(label, words);
  return text + describe_left_out(check) + (check.floor ? describe_floor(*check.floor) : field("floor", "none"));
}

std::string findings_section(const Result& result, const Palette& palette) {
  return result.findings.empty() ? "" : "\n" + text_findings(result, palette);
}

}  // namespace

std::string headline(const Result& result) {
  if (result.dry_run && result.verdict == Verdict::inconclusive) return "this is only the plan; nothing was measured";
  if (result.verdict != Verdict::pass) {
    // Findings are in order of severity, and a check's own come before any about the set-up.
    const auto decisive = std::ranges::min_element(
        result.findings, {}, [](const Finding& finding) { return std::pair(finding.severity, !finding.check); });
    if (decisive == result.findings.end()) return "";
    const bool names_node = decisive->node && !contains(decisive->message, *decisive->node);
    return (names_node ? *decisive->node + ": " : "") + decisive->message;
  }
  if (result.checks.empty()) return "no fault was found";
  if (result.checks.size() != 1) return "all " + counted(result.checks.size(), "check") + " passed";
  const CheckResult& check = result.checks.front();
  if (!check.busbw_gbs) return "every size up to " + format_size(check.bytes.value_or(0)) + " was summed correctly";
  const bool proven = check.transport.proof == Proof::proven;
  return fmt::format("{} GB/s at {}{}", format_figure(check.busbw_gbs.value_or(0)),
                     format_size(check.bytes.value_or(0)), proven ? " over " + check.fabric.value_or("") : "");
}

std::string badge(Verdict verdict, const Palette& palette) {
  constexpr std::array words{"PASS", "INCONCLUSIVE", "FAIL", "ERROR"};
  constexpr std::array tones{Tone::good, Tone::caution, Tone::bad, Tone::bad};
  return palette.paint(tones[static_cast<std::size_t>(verdict)], words[static_cast<std::size_t>(verdict)]);
}

std::string text_report(const Result& result, const Palette& palette) {
  std::string text =
      badge(result.verdict, palette) + (result.staged ? " (staged): " : ": ") + printable(headline(result)) + "\n";
  const bool several = result.checks.size() > 1;
  for (std::size_t index = 0; index < result.checks.size(); ++index) {
    const std::string number = several ? std::to_string(index + 1) + ". " : "";
    text += result.dry_run ? text_plan(result.checks[index], number, palette)
                           : text_check(result.checks[index], number, several ? 8 : 36, palette);
  }
  text += findings_section(result, palette);
  const auto error = std::ranges::find(result.findings, Severity::error, &Finding::severity);
  if (error != result.findings.end()) text += "\nMore: fabricgate explain " + printable(error->id) + "\n";
  return result.evidence_folder ? text + "\nEvidence: " + printable(*result.evidence_folder) + "\n" : text;
}

std::string text_inventory(const Result& result, const Inventory& inventory, const Palette& palette) {
  std::string text;
  for (const auto& [fabric_class, name] : inventory.selected) {
    text += fabric_class + ": " + palette.paint(Tone::strong, name.value_or("none"));
    text += name ? ", from " + printable(inventory.selected_by.at(fabric_class)) + "\n" : "\n";
  }
  text += "\n";
  for (const PluginDetection& plugin : inventory.plugins) {
    text +=
        fmt::format("{:<12} {:<10} {}\n", plugin.name, plugin.found ? "found" : "not found", printable(plugin.reason));
    const auto detail = [&](const std::string& words) { text += fmt::format("{:<24}{}\n", "", printable(words)); };
    if (plugin.found && !plugin.devices.empty()) detail("devices: " + join(plugin.devices));
    for (const LeftOut& port : plugin.left_out) detail("left out: " + port.name + ": " + port.reason);
  }
  return text + findings_section(result, palette);
}

std::string text_baseline(const Result& result, const Baseline& baseline, const std::string& path,
                          const Palette& palette) {
  std::string text = "Wrote " + printable(path) + "\n";
  for (const BaselineCheck& check : baseline.checks) {
    const BaselineSize& largest = check.sizes.back();
    text += "\n" + palette.paint(Tone::strong, printable(check.name)) + "\n";
    text += field("runs", std::to_string(check.sources.size()) + " of " + check.shape.describe());
    text += field("busbw", fmt::format("{} GB/s at {}, with a spread of {}", format_figure(largest.busbw_gbs.median),
                                       format_size(largest.bytes), format_figure(largest.busbw_gbs.spread)));
    if (!check.constraint.empty()) text += "  For a recipe's constraints:\n    - " + check.constraint + "\n";
  }
  return text + findings_section(result, palette);
}

std::string text_audit(const Result& result, const Audit& audit, const Palette& palette) {
  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(result.findings, severity, &Finding::severity), name_of(severity));
  };
  std::vector<std::string> parts;
  for (const auto& [noun, number] : audit.counts) {
    if (number != 0) parts.push_back(fmt::format("{} {}", noun, number));
  }
  const std::string profile = result.profile.value_or("");
  std::uint64_t passed_over = 0;
  for (const AuditedInput& input : audit.inputs) passed_over += input.passed_over;
  const char* unknown = passed_over == 1 ? "line or table" : "lines or tables";
  return badge(result.verdict, palette) + ": " + count(Severity::error) + ", " + count(Severity::warning) + "\n" +
         field("read", counted(audit.inputs.size(), "file") + (parts.empty() ? "" : ": " + join(parts))) +
         (passed_over == 0 ? "" : field("unknown", fmt::format("{} {}, passed over", passed_over, unknown))) +
         field("profile", profile.empty() ? "none, so the majority is taken for the intent"
                                          : profile.substr(profile.rfind('/') + 1)) +
         field("checked", audit.checked.empty() ? "nothing" : join(audit.checked)) + findings_section(result, palette);
}

std::string text_plugin_list(const std::vector<PluginDeclaration>& plugins) {
  const auto line = [](const auto&... cells) { return fmt::format("{:<12} {:<8} {}\n", cells...); };
  std::string text = line("NAME", "CLASS", "SUMMARY AND PATH");
  for (const PluginDeclaration& plugin : plugins) {
    text += line(printable(plugin.description.name), plugin.description.class_, printable(plugin.description.summary));
    text += line("", "", printable(plugin.path));
  }
  return text;
}

}  // namespace fabricgate::report
