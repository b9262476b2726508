#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

std::string shell_line(const Env& env, const Lines& command) {
  Lines words;
  if (!env.empty()) words.emplace_back("env");
  for (const auto& [name, value] : env) words.push_back(shell_word(fmt::format("{}={}", name, value)));
  std::ranges::transform(command, std::back_inserter(words), shell_word);
  return join(words, " ");
}

// Lists the versions and settings. A value that applies to only some checks is shown with the numbers of those checks.
Block versions_and_settings(const Result& result) {
  constexpr std::size_t most_values = 8;
  std::map<std::string, std::map<std::string, std::vector<int>>> checks_by_setting;
  for (std::size_t index = 0; index < result.checks.size(); ++index) {
    auto setup = result.checks[index].setup;
    if (const auto& library = result.checks[index].library) setup.try_emplace("library", *library);
    for (const auto& [name, value] : setup) checks_by_setting[name][value].push_back(static_cast<int>(index) + 1);
  }
  Block block{.title = "Versions and settings"};
  for (const auto& [name, values] : checks_by_setting) {
    Lines lines;
    for (const auto& [value, numbers] : values) {
      if (lines.size() == most_values) break;
      lines.push_back(numbers.size() == result.checks.size() ? value
                                                             : value + " (check " + fold_numbers(numbers) + ")");
    }
    if (values.size() > most_values) lines.push_back("and " + counted(values.size() - most_values, "other value"));
    block.fields.push_back({name, lines});
  }
  return block;
}

void add_rank_environments(const Result& result, std::vector<Block>& blocks) {
  constexpr std::size_t most = 8;
  std::map<Env, std::set<std::string>> nodes_by_env;
  for (const CheckResult& check : result.checks) {
    for (const NodeResult& node : check.nodes) {
      if (!node.env.empty()) nodes_by_env[node.env].insert(node.name);
    }
  }
  std::size_t count = 0;
  for (const auto& [env, nodes] : nodes_by_env) {
    if (++count > most) break;
    Block& block = blocks.emplace_back(
        Block{.title = "Environment of the ranks", .subtitle = "on " + fold_hosts({nodes.begin(), nodes.end()})});
    for (const auto& [name, value] : env) block.verbatim.push_back(name + "=" + shell_word(value));
  }
  if (count > most)
    blocks.push_back(
        {.lines = {"The JSON result has " + counted(nodes_by_env.size() - most, "more environment") + "."}});
}

}  // namespace

Section describe_reproduction(const Result& result) {
  Block command{.kind = BlockKind::command_line};
  Block facts;
  if (const auto& provenance = result.provenance) {
    command.verbatim = {shell_line(provenance->env, provenance->command)};
    facts.fields = {{"fabricgate", {provenance->version}},
                    {"Run from", {provenance->host}},
                    {"Started", {provenance->started}},
                    {"Took", {figure_or_dash(provenance->seconds) + " s"}}};
  } else {
    command.lines = {"This result does not record the command that made it."};
  }
  facts.fields.push_back({"Result format", {result.schema}});
  Section section{"reproduce", "Reproducing this result", {command, facts}};
  if (Block versions = versions_and_settings(result); !versions.fields.empty())
    section.blocks.push_back(std::move(versions));
  add_rank_environments(result, section.blocks);
  return section;
}

Field describe_origin(const Provenance& provenance) {
  return {fmt::format("Made by fabricgate {} on {} at {}", provenance.version, provenance.host, provenance.started),
          {shell_line({}, provenance.command)},
          FieldStyle::quoted};
}

}  // namespace fabricgate::report
