#include "base/csv.hpp"

#include <fmt/format.h>

#include "fabricgate/text.hpp"
#include "model/fleet.hpp"
#include "report/description/acceptance/acceptance.hpp"
#include "report/formats.hpp"
#include "report/machine/test_cases.hpp"

namespace fabricgate::report {
namespace {

using Cells = std::vector<std::string>;

std::string cell(std::string_view text) {
  return text.empty() ? "" : csv_text(printable(text));
}

template <class Integer>
std::string integer(const std::optional<Integer>& value) {
  return value ? std::to_string(*value) : "";
}

// Every row starts with the command's overall verdict.
std::string table(Verdict verdict, const std::string& heading, const Cells& rows) {
  std::string text = "verdict," + heading + "\n";
  for (const std::string& row : rows) text += std::string(name_of(verdict)) + "," + row + "\n";
  return text;
}

std::string row(const Cells& cells) {
  return join(cells, ",");
}

constexpr const char* collective_heading =
    "collective,cross_rail,lanes,latency_us,paths,typical_path_gbs,bad_paths,slowest_path,slowest_path_gbs";

std::string collective_cells(const CheckResult& check) {
  Cells cells{cell(check.collective.value_or("")), check.cross_rail ? "true" : "false", integer(check.lanes),
              check.latency ? csv_number(check.latency->time_us) : ""};
  if (!check.paths) return row(cells) + ",,,,,";
  const TimedPaths& paths = *check.paths;
  cells.insert(cells.end(),
               {std::to_string(paths.count), csv_number(paths.typical_gbs), std::to_string(paths.bad.size())});
  if (paths.bad.empty()) return row(cells) + ",,";
  return row({row(cells), cell(path_ends(paths.bad.front())), csv_number(paths.bad.front().gbs)});
}

std::string sizes_table(const Result& result) {
  const std::vector<std::string> names = unique_check_names(result);
  Cells rows;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const CheckResult& check = result.checks[index];
    const std::string lead = row({cell(names[index]), cell(name_of(check.verdict)), cell(check.fabric.value_or("")),
                                  cell(check.source.value_or("")), integer(check.ranks), integer(check.hosts)});
    const std::string tail = row({check.staged ? "true" : "false", collective_cells(check)});
    // A check that measured nothing still gets a row, so that it is not overlooked.
    if (check.rows.empty()) rows.push_back(lead + ",,,,,,," + tail);
    for (const Row& size : check.rows) {
      rows.push_back(row({lead, std::to_string(size.bytes), csv_number(size.time_us), csv_number(size.algbw_gbs),
                          csv_number(size.busbw_gbs), integer(size.wrong),
                          size.bytes == check.gated_bytes ? csv_number(check.floor_gbs) : "", tail}));
    }
  }
  return table(
      result.verdict,
      row({"check,check_verdict,fabric,source,ranks,hosts,bytes,time_us,algbw_gbs,busbw_gbs,wrong,floor_gbs,staged",
           collective_heading}),
      rows);
}

std::string localization_table(Verdict verdict, const Localization& search) {
  Cells rows;
  rows.reserve(search.faulty.size() + search.switches.size() + search.undecided.size() + search.healthy.size());
  for (const FaultyNode& fault : search.faulty) {
    rows.push_back(row({"node", cell(fault.node), "faulty", cell(name_of(fault.part)), cell(fault.nic.value_or("")),
                        csv_number(fault.busbw_gbs), cell(join(fault.ticket, " "))}));
  }
  for (const FaultySwitch& fault : search.switches) {
    for (const std::string& name : fault.switches.empty() ? Cells{""} : fault.switches) {
      rows.push_back(row({"switch", cell(name), fault.certain ? "faulty" : "suspect", cell(name_of(fault.place)), "",
                          csv_number(fault.busbw_gbs), cell(join(fault.ticket, " "))}));
    }
  }
  std::map<std::string_view, std::string_view> reasons;
  for (const Doubt& doubt : search.doubts) reasons.emplace(doubt.node, doubt.reason);
  for (const std::string& node : search.undecided)
    rows.push_back(row({"node", cell(node), "undecided,,,", cell(reasons[node])}));
  for (const std::string& node : search.healthy) rows.push_back(row({"node", cell(node), "healthy,,,,"}));
  return rows.empty() ? "" : table(verdict, "kind,name,class,part,nic,busbw_gbs,detail", rows);
}

std::string acceptance_table(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  Cells heading{"cluster,cluster_decision,staged,node,decision,failed_stage,part,reason,action,latency_us"};
  for (const StageResult& stage : stage_columns(acceptance))
    heading.insert(heading.end(), {cell(stage.name + "_verdict"), cell(stage.name + "_gbs")});
  Cells rows;
  for (const NodeOutcome& outcome : node_outcomes(document)) {
    const NodeDecision& node = *outcome.node;
    std::optional<double> latency_us;
    for (const NodeStage& stage : node.stages) latency_us = std::max(latency_us, stage.latency_us);
    Cells cells{cell(acceptance.cluster),
                cell(name_of(acceptance.decision)),
                document.result.staged ? "true" : "false",
                cell(node.name),
                cell(name_of(node.decision)),
                cell(node.failed_stage.value_or("")),
                cell(outcome.part),
                cell(outcome.cause),
                cell(outcome.action),
                csv_number(latency_us)};
    for (const StageResult& stage : stage_columns(acceptance)) {
      const NodeStage* own = find_stage(node, stage.name);
      cells.push_back(own == nullptr ? "," : row({cell(name_of(own->verdict)), csv_number(own->busbw_gbs)}));
    }
    rows.push_back(row(cells));
  }
  return rows.empty() ? "" : table(document.result.verdict, row(heading), rows);
}

std::string sweep_table(Verdict verdict, const SweepResult& sweep) {
  const auto number = [](auto value) { return value ? fmt::format("{}", *value) : ""; };
  Cells rows;
  rows.reserve(sweep.values.size());
  for (const SweepValue& value : sweep.values) {
    rows.push_back(row({csv_text(printable(sweep.variable)), csv_text(printable(value.value)), number(sweep.bytes),
                        std::to_string(value.busbw_gbs.size()), number(value.min_gbs), number(value.median_gbs),
                        number(value.max_gbs), number(value.gdr_share), number(value.predicted_gdr_share),
                        std::to_string(value.failures.size()), value.value == sweep.recommended ? "true" : "false"}));
  }
  if (rows.empty()) return "";
  return table(
      verdict,
      "variable,value,bytes,runs,min_gbs,median_gbs,max_gbs,gdr_share,predicted_gdr_share,failures,recommended", rows);
}

std::string pairs_table(Verdict verdict, const std::vector<DevicePair>& pairs) {
  Cells rows;
  rows.reserve(pairs.size());
  for (const DevicePair& pair : pairs)
    rows.push_back(row({cell(pair.gpu), cell(pair.nic), cell(pair.path ? name_of(*pair.path) : "")}));
  return table(verdict, "gpu,nic,path", rows);
}

std::string findings_table(const Result& result) {
  Cells rows;
  rows.reserve(result.findings.size());
  for (const Finding& finding : result.findings) {
    rows.push_back(row({cell(name_of(finding.severity)), cell(finding.id), cell(finding.node.value_or("")),
                        cell(finding.device.value_or("")), cell(finding.message), cell(finding.remedy)}));
  }
  return table(result.verdict, "severity,id,node,device,message,remedy", rows.empty() ? Cells{",,,,,"} : rows);
}

}  // namespace

std::string render_csv(const Document& document) {
  const Result& result = document.result;
  std::string text;
  if (document.acceptance) {
    text = acceptance_table(document);
  } else if (document.localization && !is_from_logs(*document.localization)) {
    text = localization_table(result.verdict, *document.localization);
  } else if (document.sweep) {
    text = sweep_table(result.verdict, *document.sweep);
  } else if (document.topology && !document.topology->pairs.empty()) {
    text = pairs_table(result.verdict, document.topology->pairs);
  } else if (std::ranges::any_of(result.checks, [](const CheckResult& check) { return !check.rows.empty(); })) {
    text = sizes_table(result);
  }
  return text.empty() ? findings_table(result) : text;
}

}  // namespace fabricgate::report
