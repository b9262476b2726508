// The report's frame: the verdict, the order of the sections, and how to make the result again.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "report/formats.hpp"
#include "report/html/parts.hpp"
#include "report/html/style.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace html {
namespace {

struct Section {
  const char* anchor;
  const char* title;
  Html body;
};

std::string gist(const Document& document) {
  if (document.localization) return search_headline(*document.localization);
  if (document.sweep) return document.sweep->conclusion;
  const Result& result = document.result;
  if (result.verdict == Verdict::pass || result.findings.size() < 2) return headline(result);
  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(result.findings, severity, &Finding::severity), name_of(severity));
  };
  return document.audit ? count(Severity::error) + ", " + count(Severity::warning) : headline(result);
}

Html verdict(const Document& document) {
  const Result& result = document.result;
  Html notices;
  if (result.staged || std::ranges::any_of(result.checks, &CheckResult::staged)) {
    notices = markup(
        "<p class='notice'><b>Staged.</b> One machine played the hosts. These figures say nothing of a real "
        "network.</p>\n");
  }
  const char* meaning = "";
  if (result.verdict == Verdict::inconclusive) {
    meaning = "This is not a pass. The evidence shows neither that the network is sound nor that it is faulty.";
  } else if (result.verdict == Verdict::error) {
    meaning = "This is not a pass. The command could not do its work, so it gives no verdict on the network.";
  } else if (result.checks.empty() && !document.localization && !document.sweep) {
    meaning = "No traffic was measured for this result.";
  }
  const std::string line = gist(document);
  return markup("{}<div id='verdict' class='verdict {}'><h1>{}</h1>{}{}{}</div>\n",
                {notices, name_of(result.verdict), badge(name_of(result.verdict)),
                 if_any("<p class='headline'>{}</p>", line), if_any("<p>{}</p>", meaning), reasons(result, line)});
}

std::string command_line(const Provenance& provenance) {
  std::vector<std::string> words;
  words.reserve(provenance.env.size() + provenance.command.size() + 1);
  if (!provenance.env.empty()) words.emplace_back("env");
  for (const auto& [name, value] : provenance.env) words.push_back(shell_word(name + "=" + value));
  for (const std::string& word : provenance.command) words.push_back(shell_word(word));
  return join(words, " ");
}

// Each value of each version, model and setting, with its checks where they do not all have it.
Html setups(const Result& result) {
  constexpr std::size_t most_values = 8;
  std::map<std::string, std::map<std::string, std::vector<int>>> checks_by_setting;
  for (std::size_t index = 0; index < result.checks.size(); ++index) {
    auto setup = result.checks[index].setup;
    if (const auto& library = result.checks[index].library) setup.try_emplace("library", *library);
    for (const auto& [name, value] : setup) checks_by_setting[name][value].push_back(static_cast<int>(index) + 1);
  }
  Html facts;
  for (const auto& [name, values] : checks_by_setting) {
    Html shown;
    std::size_t count = 0;
    for (const auto& [value, numbers] : values) {
      if (++count > most_values) break;
      const std::string where = numbers.size() == result.checks.size() ? "" : "check " + fold_numbers(numbers);
      shown += markup("<div>{}{}</div>", {value, if_any(" <span class='soft'>{}</span>", where)});
    }
    if (count > most_values) shown += "and " + counted(values.size() - most_values, "other value");
    facts += fact(name, shown);
  }
  return if_any("<h3>Versions and settings</h3><dl>{}</dl>\n", facts);
}

Html rank_environments(const Result& result) {
  constexpr std::size_t most = 8;
  std::map<Env, std::set<std::string>> nodes_by_env;
  for (const CheckResult& check : result.checks) {
    for (const NodeResult& node : check.nodes) {
      if (!node.env.empty()) nodes_by_env[node.env].insert(node.name);
    }
  }
  Html blocks;
  std::size_t count = 0;
  for (const auto& [env, nodes] : nodes_by_env) {
    if (++count > most) break;
    std::string lines;
    for (const auto& [name, value] : env) lines.append(name).append("=").append(shell_word(value)).append("\n");
    blocks += markup("<p class='lead'>On {}</p><pre>{}</pre>\n", {fold_hosts({nodes.begin(), nodes.end()}), lines});
  }
  if (count > most)
    blocks += markup("<p>The JSON result has {}.</p>", {counted(nodes_by_env.size() - most, "more environment")});
  return if_any("<h3>What the ranks were given</h3>{}", blocks);
}

Html reproduction(const Result& result) {
  Html command = markup("<p>This result does not record the command that made it.</p>");
  Html facts;
  if (const auto& provenance = result.provenance) {
    command = markup("<pre id='command'>{}</pre>", {command_line(*provenance)});
    facts += fact("fabricgate", provenance->version);
    facts += fact("Run from", provenance->host);
    facts += fact("Started", provenance->started);
    facts += fact("Took", figure(provenance->seconds) + " s");
  }
  facts += fact("Evidence", result.evidence_folder.value_or(""));
  facts += fact("Result format", result.schema);
  return markup("{}<dl>{}</dl>\n{}{}", {command, facts, setups(result), rank_environments(result)});
}

std::vector<Section> sections(const Document& document) {
  const Result& result = document.result;
  const auto& search = document.localization;
  return {{"search", "Outcome of the search", search ? search_outcome(*search) : Html()},
          {"checks", search ? "What was measured" : "Checks", checks(document)},
          {"rails", "Nodes and rails", heat_maps(document)},
          {"settings", "NIC settings", document.readiness ? nic_settings(document.readiness->nics) : Html()},
          {"paths", "GPU-to-NIC paths", path_matrices(document)},
          {"sweep", "Sweep", document.sweep ? sweep_comparison(*document.sweep) : Html()},
          {"audit", "Audit", document.audit ? audit_summary(result, *document.audit) : Html()},
          {"findings", "Findings", findings(result)},
          {"reproduce", "Reproducing this result", reproduction(result)}};
}

Html page(const Document& document) {
  Html links;
  Html body;
  for (const auto& [anchor, title, content] : sections(document)) {
    if (content.empty()) continue;
    links += markup("<a href='#{}'>{}</a>", {anchor, title});
    body += markup("<section id='{}'><h2>{}</h2>\n{}</section>\n", {anchor, title, content});
  }
  const Result& result = document.result;
  const Provenance provenance = result.provenance.value_or(Provenance());
  const std::string title =
      "fabricgate " + (provenance.command.size() > 1 ? provenance.command[1] + " " : "") + "report";
  // Without an icon of its own, a browser asks the server for one.
  return markup(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E%3Cpath
 fill='%2356606c' d='M1 7V1h6v6H5V3H3v4z'/%3E%3C/svg%3E">
<title>{}{}: {}</title><style>{}</style></head><body>
<header><div class='masthead'><b>{}</b><span class='soft'>{}</span></div>
{}<nav>{}</nav></header><main>
{}</main></body></html>
)",
                {name_of(result.verdict), result.staged ? " (staged)" : "", title, markup(style), title,
                 provenance.started, verdict(document), links, body});
}

}  // namespace
}  // namespace html

std::string render_html(const Document& document) {
  return html::page(document).source();
}

}  // namespace fabricgate::report
