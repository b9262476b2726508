#include "workflow/aicr/report.hpp"

#include <cmath>

#include <fmt/format.h>

#include "config/recipe/lineage.hpp"
#include "fabricgate/text.hpp"
#include "report/description/description.hpp"
#include "report/formats.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t longest_message = 4096;

// AICR parses any line that contains "##AICR-". This function inserts a space into that marker, so that text from logs
// or users cannot trigger the parser.
std::string defused(std::string text) {
  for (std::size_t at = 0; (at = text.find("##AICR-", at)) != std::string::npos;) text.insert(++at, " ");
  return text;
}

std::string tenths(double value) {
  // Adding zero turns -0 into 0.
  return fmt::format("{}", std::round(value * 10) / 10 + 0.0);
}

// Whether the run measured the gated size. A run that stopped early also has a bandwidth, but not at the size that the
// floor applies to.
bool reached_gate(const CheckResult& check) {
  return check.busbw_gbs && check.bytes == check.gated_bytes;
}

// AICR's own validator writes "All Reduce".
std::string title_of(const CheckResult& check) {
  std::vector<std::string> words = split(report::collective_words(check), "-");
  for (std::string& word : words) word.replace(0, 1, report::in_capitals(word.substr(0, 1)));
  return join(words, " ");
}

std::string result_lines(const CheckResult& check, const std::optional<Threshold>& threshold) {
  std::string lines;
  if (reached_gate(check)) {
    const std::string other = check.engine == Engine::host ? "Host" : check.fabric.value_or("");
    lines += fmt::format("{} {} bandwidth ({}): {:.2f} GB/s\n", check.engine == Engine::nccl ? "NCCL" : other,
                         title_of(check), check.name, *check.busbw_gbs);
  }
  if (!check.floor) return lines;
  const bool by_recipe = threshold && check.floor->origin == FloorOrigin::recipe;
  return lines +
         fmt::format("Constraint: {} → {}\n",
                     by_recipe ? report::printable(threshold->text) : fmt::format(">= {:g} GB/s", check.floor->gbs),
                     reached_gate(check) && *check.busbw_gbs >= check.floor->gbs);
}

void add_figures(const CheckResult& check, const std::optional<Threshold>& threshold, config::Labels& extras) {
  if (reached_gate(check)) extras["achievedGbps"] = tenths(*check.busbw_gbs);
  if (!check.floor) return;
  const double declared = threshold && check.floor->origin == FloorOrigin::recipe ? threshold->gbs : check.floor->gbs;
  extras["thresholdGbps"] = tenths(declared);
  extras["tolerancePct"] = tenths(100 * (1 - check.floor->gbs / declared));
  if (!reached_gate(check)) return;
  const std::string margin = tenths(100 * (*check.busbw_gbs / declared - 1));
  extras["passMargin"] = margin.starts_with('-') ? margin : "+" + margin;
}

// Builds the JSON of the AICR-EXTRA line. Every value is a number or a plain word, so none needs escaping.
std::string extras_line(const Result& result, const Check* check, const std::optional<Threshold>& threshold) {
  config::Labels extras{{"verdict", std::string(name_of(result.verdict))}};
  if (check != nullptr) {
    extras["transport"] = check->proves == Check::Proves::no_fallback ? "default"
                          : check->proves == Check::Proves::domain    ? "nvls"
                                                                      : "net";
  }
  // There is one run for each NVLink clique. The slowest is reported.
  const auto slowest = std::ranges::min_element(
      result.checks, {}, [](const CheckResult& one) { return reached_gate(one) ? *one.busbw_gbs : -1; });
  if (slowest != result.checks.end()) {
    add_figures(*slowest, threshold, extras);
    if (slowest->fabric) extras["fabric"] = *slowest->fabric;
    if (slowest->hosts) extras["workerNodes"] = std::to_string(*slowest->hosts);
    if (slowest->ranks && slowest->engine == Engine::nccl) extras["gpusInvolved"] = std::to_string(*slowest->ranks);
  }
  std::vector<std::string> members;
  for (const auto& [key, value] : extras) members.push_back(fmt::format(R"("{}":"{}")", key, value));
  return "##AICR-EXTRA## {" + join(members, ",") + "}\n";
}

}  // namespace

std::optional<Threshold> find_threshold(const config::Recipe& recipe, const Check& check) {
  const auto found = recipe.constraints.find(check.name);
  if (found == recipe.constraints.end()) return std::nullopt;
  Threshold threshold{.gbs = found->second.value};
  for (const config::RecipeDocument& document : config::trace_lineage(recipe.sources).documents) {
    const Yaml phases = document.body[document.body["config"] ? "config" : "validation"];
    for (const Yaml& constraint : phases["performance"]["constraints"].items()) {
      if (find_check(constraint["name"].text()) == &check) threshold.text = constraint["value"].text();
    }
  }
  return threshold;
}

std::string validator_output(const Result& result, const Check* check, const std::optional<Threshold>& threshold) {
  std::string text = report::render_text({.result = result}, report::Palette()) + "\n";
  for (const CheckResult& run : result.checks) text += result_lines(run, threshold);
  text += fmt::format("RESULT: {}: {}\n", check != nullptr ? check->name : "fabricgate", name_of(result.verdict));
  return defused(text) + extras_line(result, check, threshold);
}

std::string termination_message(const Result& result) {
  if (result.verdict == Verdict::pass) return "";
  std::vector<Finding> findings = result.findings;
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  std::string text = std::string(name_of(result.verdict)) + "\n";
  for (const Finding& finding : findings) {
    text += report::printable(finding.id + (finding.node ? " on " + *finding.node : "") + ": " + finding.message +
                              ". " + finding.remedy) +
            "\n";
  }
  text = defused(text);
  if (text.size() <= longest_message) return text;
  const std::string_view mark = "...\n";
  std::size_t end = longest_message - mark.size();
  const auto within_a_letter = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; };
  while (within_a_letter(text[end])) --end;
  return text.substr(0, end).append(mark);
}

}  // namespace fabricgate::workflow
