#include <cctype>
#include <cmath>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "report/folded_findings.hpp"
#include "report/formats.hpp"
#include "report/machine/test_cases.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

using Lines = std::vector<std::string>;

// Together these keep the whole within the 65,536 characters of a GitHub comment.
constexpr std::size_t longest_text = 600;
constexpr std::size_t longest_table = 8000;
constexpr std::size_t longest_findings = 20000;
constexpr std::size_t most_rows_of_a_kind = 5;
constexpr std::size_t most_quotes = 3;
constexpr std::size_t most_sizes = 8;

std::string clipped(std::string_view given) {
  std::string text = printable(given);
  if (text.size() <= longest_text) return text;
  std::size_t end = longest_text;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80U) --end;
  return text.substr(0, end) + "...";
}

// Safe anywhere but at the start of a line. An underscore inside a word, as in mlx5_0, is no markup.
std::string plain(std::string_view given) {
  const std::string text = clipped(given);
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    const bool links = rest.starts_with("://") || (text[at] == '.' && escaped.ends_with("www"));
    const bool stresses = text[at] == '_' && !(in_word(at - 1) && in_word(at + 1));
    if (links || stresses || contains("\\`*[]<>|&~$#@", rest.substr(0, 1))) escaped += '\\';
    escaped += text[at];
  }
  return escaped;
}

std::string code(std::string_view given) {
  const std::string text = clipped(given);
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  const char* space = fence.size() > 1 || text.empty() ? " " : "";
  return fence + space + text + space + fence;
}

std::string figure(std::optional<double> value) {
  return value && std::isfinite(*value) ? format_figure(*value) : "";
}

std::string left_out(std::size_t count, std::string_view noun) {
  return count == 0 ? "" : "\nAnd " + counted(count, noun) + "; `--format json` has them all.\n";
}

std::string table(const std::string& title, const Lines& heading, const std::vector<Lines>& rows) {
  if (rows.empty()) return "";
  const auto line = [](Lines cells) {
    for (std::string& cell : cells) cell = plain(cell);
    return "| " + join(cells, " | ") + " |\n";
  };
  std::string text = "\n### " + title + "\n\n" + line(heading) + line(Lines(heading.size(), "---"));
  std::size_t shown = 0;
  for (; shown < rows.size(); ++shown) {
    const std::string next = line(rows[shown]);
    if (text.size() + next.size() > longest_table) break;
    text += next;
  }
  return text + left_out(rows.size() - shown, "more row");
}

// The worst first, so that those are never the ones left out.
std::string checks_section(const Result& result) {
  const Lines names = unique_check_names(result);
  std::vector<Lines> rows;
  for (const Verdict verdict : {Verdict::error, Verdict::fail, Verdict::inconclusive, Verdict::pass}) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      const CheckResult& check = result.checks[index];
      if (check.verdict != verdict) continue;
      const auto& proof = check.transport.proof;
      rows.push_back(
          {names[index], badge(verdict, {}),
           check.fabric.value_or(check.transport.observed) + (proof ? ", " + std::string(name_of(*proof)) : ""),
           figure(check.ranks), figure(check.hosts), check.bytes ? format_size(*check.bytes) : "",
           figure(check.busbw_gbs), figure(check.floor_gbs)});
    }
  }
  return table("Checks", {"Check", "Verdict", "Fabric", "Ranks", "Hosts", "Size", "busbw GB/s", "Floor GB/s"}, rows);
}

std::string sizes_section(const CheckResult& check) {
  std::vector<Lines> rows;
  for (std::size_t index = check.rows.size() - std::min(check.rows.size(), most_sizes); index < check.rows.size();
       ++index) {
    const Row& row = check.rows[index];
    rows.push_back({format_size(row.bytes), figure(row.time_us), figure(row.algbw_gbs), figure(row.busbw_gbs),
                    row.wrong ? std::to_string(*row.wrong) : ""});
  }
  return table("Largest sizes", {"Size", "Time (us)", "algbw GB/s", "busbw GB/s", "Wrong"}, rows);
}

std::string localization_section(const Localization& search) {
  Lines faulty;
  std::vector<Lines> faults;
  faults.reserve(search.switches.size() + search.faulty.size());
  std::ranges::transform(search.faulty, std::back_inserter(faulty), &FaultyNode::node);
  for (const FaultySwitch& fault : search.switches) {
    faults.push_back({fold_hosts(fault.switches),
                      std::string(name_of(fault.place)) + (fault.certain ? "" : " (suspect)"), figure(fault.busbw_gbs),
                      join(fault.ticket, " ")});
  }
  for (const FaultyNode& fault : search.faulty) {
    faults.push_back({fault.node, fault.nic.value_or(std::string(name_of(fault.part))), figure(fault.busbw_gbs),
                      join(fault.ticket, " ")});
  }
  const auto group = [](const char* name, const Lines& nodes) {
    return Lines{name, std::to_string(nodes.size()), fold_hosts(nodes, 32)};
  };
  return table("Nodes", {"Class", "Count", "Nodes"},
               {group("faulty", faulty), group("undecided", search.undecided), group("healthy", search.healthy)}) +
         table("Faults", {"Node or switch", "Part", "busbw GB/s", "For the supplier"}, faults);
}

std::string sweep_section(const SweepResult& sweep) {
  std::vector<Lines> rows;
  rows.reserve(sweep.values.size());
  for (const SweepValue& value : sweep.values) {
    const std::string failure = value.failures.empty() ? "" : "failed: " + value.failures.front();
    rows.push_back({value.value, figure(value.min_gbs), figure(value.median_gbs), figure(value.max_gbs),
                    value.value == sweep.recommended ? "recommended" : failure});
  }
  return table("Sweep of " + plain(sweep.variable), {"Value", "Min GB/s", "Median GB/s", "Max GB/s", "Note"}, rows);
}

std::string finding_item(const FoldedFinding& entry, bool several_checks) {
  const Finding& finding = *entry.finding;
  std::string text = "- **" + std::string(name_of(finding.severity)) + "** " + code(finding.id);
  if (!entry.nodes.empty()) text += " on " + code(fold_hosts(entry.nodes));
  if (finding.device) text += " " + code(*finding.device);
  if (several_checks && !entry.checks.empty()) text += " (check " + fold_numbers(entry.checks) + ")";
  text += ": " + plain(finding.message) + "\n";
  for (std::size_t index = 0; index < std::min(finding.evidence.size(), most_quotes); ++index) {
    const Quote& quote = finding.evidence[index];
    text += "  - Seen: " + code(quote.file + ":" + std::to_string(quote.line) + ": " + quote.text) + "\n";
  }
  return finding.remedy.empty() ? text : text + "  - Next: " + plain(finding.remedy) + "\n";
}

std::string findings_section(const Result& result) {
  std::vector<FoldedFinding> entries = fold_findings(result.findings);
  std::ranges::stable_sort(entries, {}, [](const FoldedFinding& entry) { return entry.finding->severity; });
  std::string text;
  std::map<std::string, std::size_t> of_kind;
  std::size_t hidden = 0;
  for (const FoldedFinding& entry : entries) {
    if (++of_kind[entry.finding->id] > most_rows_of_a_kind || text.size() > longest_findings) {
      ++hidden;
    } else {
      text += finding_item(entry, result.checks.size() > 1);
    }
  }
  return text.empty() ? "" : "\n### Findings\n\n" + text + left_out(hidden, "more finding");
}

std::string footer(const Provenance& provenance) {
  Lines words;
  std::ranges::transform(provenance.command, std::back_inserter(words), shell_word);
  return "\nMade by fabricgate " + plain(provenance.version + " on " + provenance.host + " at " + provenance.started) +
         ": " + code(join(words, " ")) + "\n";
}

}  // namespace

std::string render_markdown(const Document& document) {
  const Result& result = document.result;
  std::string text = "## " + badge(result.verdict, {}) + ": fabricgate " + plain(command_name(result)) + "\n";
  const bool concluded = document.sweep && result.verdict != Verdict::error;
  const std::string reason = concluded ? document.sweep->conclusion : headline(result);
  if (!reason.empty()) text += "\n**Why:** " + plain(reason) + "\n";
  if (result.staged) text += "\n**Staged:** the hosts were played by one machine.\n";
  if (document.localization) text += localization_section(*document.localization);
  if (document.sweep) text += sweep_section(*document.sweep);
  if (document.audit)
    text +=
        "\n**Checked:** " + plain(document.audit->checked.empty() ? "nothing" : join(document.audit->checked)) + "\n";
  text += checks_section(result) + findings_section(result);
  if (result.checks.size() == 1) text += sizes_section(result.checks.front());
  return result.provenance ? text + footer(*result.provenance) : text;
}

}  // namespace fabricgate::report
