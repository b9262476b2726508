// The smaller sections: GPU-to-NIC paths, NIC settings, a sweep and an audit.
#include <set>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

struct PathKind {
  const char* name;
  const char* shade;
  const char* meaning;
};
// Grey, not orange: a sound node has far paths too.
constexpr std::array path_kinds{
    PathKind{"PIX", "h5", "the same nearest PCIe switch"}, PathKind{"PXB", "h4", "a switch further up"},
    PathKind{"P2C", "h3", "a CPU that the GPU reaches over C2C"}, PathKind{"PHB", "far", "only a NUMA node"},
    PathKind{"SYS", "farthest", "not even a NUMA node"}};

PathMatrix matrix_of(const std::vector<DevicePair>& pairs) {
  PathMatrix matrix;
  const auto place = [](std::vector<std::string>& names, const std::string& name) {
    if (!has(names, name)) names.push_back(name);
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  };
  for (const DevicePair& pair : pairs) {
    const std::size_t gpu = place(matrix.gpus, pair.gpu);
    const std::size_t nic = place(matrix.nics, pair.nic);
    matrix.paths.resize(matrix.gpus.size());
    matrix.paths[gpu].resize(matrix.nics.size());
    matrix.paths[gpu][nic] = pair.path ? name_of(*pair.path) : "";
  }
  return matrix;
}

Html draw(const PathMatrix& matrix, std::set<std::string>& seen) {
  Html headings = markup("<th>GPU</th>");
  for (const std::string& nic : matrix.nics) headings += markup("<th><span>{}</span></th>", {nic});
  Html rows;
  for (std::size_t gpu = 0; gpu < matrix.gpus.size(); ++gpu) {
    Html cells;
    for (std::size_t nic = 0; nic < matrix.nics.size(); ++nic) {
      const std::string path =
          gpu < matrix.paths.size() && nic < matrix.paths[gpu].size() ? matrix.paths[gpu][nic] : "";
      const auto* kind = std::ranges::find(path_kinds, path, &PathKind::name);
      const char* shade = kind == path_kinds.end() ? "" : kind->shade;
      cells += markup("<td class='{}'>{}</td>", {path.empty() ? "none" : shade, path.empty() ? "–" : path});
      seen.insert(path);
    }
    rows += markup("<tr><th scope='row'>{}</th>{}</tr>\n", {matrix.gpus[gpu], cells});
  }
  return markup("{}<div class='grid {}'>{}</div>", {if_any("<h4>On {}</h4>", fold_hosts(matrix.nodes, max_hosts)),
                                                    matrix.nics.size() > 8 ? "dense" : "", table(headings, rows)});
}

// Each layout once, whichever checks have it, and the commonest first.
std::vector<PathMatrix> layouts_of(const Document& document) {
  std::map<std::tuple<std::vector<std::string>, std::vector<std::string>, std::vector<std::vector<std::string>>>,
           std::set<std::string>>
      nodes_by_layout;
  for (const CheckResult& check : document.result.checks) {
    for (const PathMatrix& matrix : check.matrices)
      nodes_by_layout[{matrix.gpus, matrix.nics, matrix.paths}].insert(matrix.nodes.begin(), matrix.nodes.end());
  }
  std::vector<PathMatrix> layouts{document.topology ? matrix_of(document.topology->pairs) : PathMatrix()};
  for (const auto& [layout, nodes] : nodes_by_layout) {
    const auto& [gpus, nics, paths] = layout;
    layouts.push_back({{nodes.begin(), nodes.end()}, gpus, nics, paths});
  }
  std::erase_if(layouts, [](const PathMatrix& matrix) { return matrix.gpus.empty() || matrix.nics.empty(); });
  std::ranges::stable_sort(layouts, std::greater(), [](const PathMatrix& matrix) { return matrix.nodes.size(); });
  return layouts;
}

Html sweep_bar(const SweepValue& value, double highest) {
  if (!value.median_gbs || highest <= 0) return "no sound figure";
  const auto across = [&](std::optional<double> gbs) {
    return tenths(std::clamp(100 * gbs.value_or(0) / highest, 0.0, 100.0)) + "%";
  };
  return markup(
      "<svg width='100%' height='14' aria-hidden='true'><rect width='{}' height='14' fill='{}'/>"
      "<line class='spread' x1='{}' x2='{}' y1='7' y2='7'/></svg>",
      {across(value.median_gbs), value.baseline ? "#cfd3d9" : "#8fb8e0", across(value.min_gbs), across(value.max_gbs)});
}

}  // namespace

Html path_matrices(const Document& document) {
  constexpr std::size_t most = 6;
  const std::vector<PathMatrix> layouts = layouts_of(document);
  if (layouts.empty()) return {};
  Html grids;
  std::set<std::string> seen;
  std::vector<std::string> further;
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    if (index < most) grids += draw(layouts[index], seen);
    if (index >= most) further.insert(further.end(), layouts[index].nodes.begin(), layouts[index].nodes.end());
  }
  Html legend;
  for (const PathKind& kind : path_kinds) {
    if (seen.contains(kind.name))
      legend += markup("<span><i class='{}'></i>{}: {}</span>", {kind.shade, kind.name, kind.meaning});
  }
  if (seen.contains("")) legend += markup("<span><i class='none'></i>not known</span>");
  return markup(
      "<p class='lead'>What each GPU shares with each NIC. A GPU needs one near NIC, so the far paths "
      "are no fault.</p><div class='legend'>{}</div>\n{}{}",
      {legend, grids, if_any("<p>The JSON result has the other layouts, of {}.</p>", fold_hosts(further, max_hosts))});
}

Html nic_settings(const std::vector<NicSettings>& nics) {
  constexpr std::size_t most_values = 8;
  std::map<std::string, std::map<std::string, std::vector<const NicSettings*>>> by_setting;
  for (const NicSettings& nic : nics) {
    for (const auto& [setting, value] : nic.settings) by_setting[setting][value].push_back(&nic);
  }
  Html rows;
  for (const auto& [setting, by_value] : by_setting) {
    std::size_t count = 0;
    for (const auto& [value, sharers] : by_value) {
      if (++count > most_values) break;
      std::set<std::string> nodes;
      std::set<std::string> devices;
      for (const NicSettings* nic : sharers) {
        if (!nic->node.empty()) nodes.insert(nic->node);
        devices.insert(nic->device);
      }
      rows += markup("<tr><td>{}</td><td class='prose'>{}</td><td class='n'>{}</td><td class='prose'>{}{}</td></tr>\n",
                     {setting, value, std::to_string(sharers.size()), fold_hosts({devices.begin(), devices.end()}),
                      if_any(" of {}", fold_hosts({nodes.begin(), nodes.end()}))});
    }
    if (count > most_values) {
      rows += markup("<tr><td>{}</td><td colspan='3'>and {}</td></tr>\n",
                     {setting, counted(by_value.size() - most_values, "other value")});
    }
  }
  return table(markup("<th>Setting</th><th>Value</th><th class='n'>NICs</th><th>Among</th>"), rows);
}

Html sweep_comparison(const SweepResult& sweep) {
  double highest = 0;
  for (const SweepValue& value : sweep.values) highest = std::max(highest, value.max_gbs.value_or(0));
  Html rows;
  std::vector<std::string> failures;
  std::vector<std::string> setup;
  for (const auto& [key, value] : sweep.setup) setup.push_back(key + ": " + value);
  for (const SweepValue& value : sweep.values) {
    const bool chosen = value.value == sweep.recommended;
    const char* role = value.baseline ? "to compare with" : "";
    rows += markup(
        "<tr class='{}'><td class='prose'>{}{}</td><td class='bar'>{}</td><td class='n'>{}</td>"
        "<td class='n'>{}</td><td class='n'>{}</td><td class='n'>{}</td><td class='n'>{}</td>"
        "<td class='n'>{}</td></tr>\n",
        {chosen ? "key" : "", value.value, if_any(" <span class='soft'>{}</span>", chosen ? "recommended" : role),
         sweep_bar(value, highest), figure(value.min_gbs), figure(value.median_gbs), figure(value.max_gbs),
         percent(value.gdr_share), percent(value.predicted_gdr_share), std::to_string(value.failures.size())});
    if (!value.failures.empty())
      failures.push_back(value.value + " failed " + counted(value.failures.size(), "time") + ": " +
                         value.failures.front());
  }
  return markup(
      "<p class='lead'>busbw in GB/s{}, over {}. A bar is the median, and its line runs from the lowest figure "
      "to the highest. GPUDirect is the share of connections that had it.</p>{}{}{}",
      {sweep.bytes ? " at " + format_size(*sweep.bytes) : "", counted(sweep.repeats, "round"),
       table(markup("<th>{}</th><th>busbw</th><th class='n'>Min</th><th class='n'>Median</th>"
                    "<th class='n'>Max</th><th class='n'>GPUDirect</th><th class='n'>Predicted</th>"
                    "<th class='n'>Failures</th>",
                    {sweep.variable}),
             rows),
       bullets(failures), bullets(setup)});
}

Html audit_summary(const Result& result, const Audit& audit) {
  std::vector<std::string> counts;
  for (const auto& [noun, number] : audit.counts) {
    if (number != 0) counts.push_back(noun + " " + std::to_string(number));
  }
  Html facts = fact("Read", counted(audit.inputs.size(), "file") + (counts.empty() ? "" : ": " + join(counts)));
  facts += fact("Profile", result.profile.value_or("none, so the majority is taken for the intent"));
  facts += fact("Checked", audit.checked.empty() ? "nothing" : join(audit.checked));
  std::map<std::string, std::pair<std::vector<std::string>, std::uint64_t>> by_kind;
  for (const AuditedInput& input : audit.inputs) {
    by_kind[input.kind].first.push_back(input.path.substr(input.path.rfind('/') + 1));
    by_kind[input.kind].second += input.passed_over;
  }
  Html rows;
  for (const auto& [kind, files] : by_kind) {
    rows +=
        markup("<tr><td>{}</td><td class='prose'>{}</td><td class='n'>{}</td></tr>\n",
               {kind.empty() ? "nothing to check" : kind, fold_hosts(files.first, 40), std::to_string(files.second)});
  }
  return markup("<dl>{}</dl>{}",
                {facts, table(markup("<th>Read as</th><th>Files</th><th class='n'>Unknown lines</th>"), rows)});
}

}  // namespace fabricgate::report::html
