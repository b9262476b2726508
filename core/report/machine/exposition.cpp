#include "report/machine/exposition.hpp"

#include <cmath>

#include "base/csv.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

std::string label(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  std::string text = "," + std::string(name) + "=\"";
  for (const char letter : printable(value)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + "\"";
}

std::optional<double> bytes_per_second(std::optional<double> gbs) {
  return gbs ? std::optional(std::round(*gbs * 1e9)) : std::nullopt;
}

void Exposition::set(const Metric& metric, const std::string& labels, std::optional<double> value) {
  if (value && std::isfinite(*value)) sample(metric, labels) = *value;
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, family] : families_) {
    text += "# HELP " + name + " " + std::string(family.help) + "\n# TYPE " + name +
            (name.ends_with("_total") ? " counter\n" : " gauge\n");
    for (const auto& [labels, value] : family.samples) text += name + "{" + labels + "} " + csv_number(value) + "\n";
  }
  return text;
}

double& Exposition::sample(const Metric& metric, const std::string& labels) {
  Family& family = families_["fabricgate_" + std::string(metric.name)];
  family.help = metric.help;
  return family.samples[command_.substr(1) + labels];
}

}  // namespace fabricgate::report
