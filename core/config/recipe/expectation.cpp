#include "config/recipe/expectation.hpp"

#include <cmath>

#include "base/text/plain_text.hpp"
#include "base/text/yaml_file.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr std::string_view at_least = ">=";

Stated<int> read_count(const Yaml& place) {
  constexpr int most = 1024;
  const double count = place.number();
  if (count < 1 || count > most || count != std::floor(count))
    place.refuse("it must be a whole number from 1 to " + std::to_string(most));
  return {static_cast<int>(count), place.where()};
}

Stated<double> read_rate(const Yaml& place) {
  const auto gbps = to_number<double>(trim(place.text()));
  if (!gbps || !(*gbps > 0 && *gbps < 1e9)) place.refuse("it must be a number of Gb/s above 0, such as 3200");
  return {*gbps, place.where()};
}

// Reads one value or a list of values. `check` throws for a value that is malformed.
Expectation::Alternatives read_alternatives(const Yaml& place, void (*check)(const Yaml&, std::string_view)) {
  Expectation::Alternatives alternatives{.origin = place.where()};
  for (const Yaml& item : place.is_list() ? place.items() : std::vector{place}) {
    const std::string text = item.text();
    check(item, alternatives.value.emplace_back(trim(inside_smart_quotes(trim(text)))));
  }
  if (alternatives.value.empty()) place.refuse("it needs a value");
  return alternatives;
}

void check_model(const Yaml& place, std::string_view text) {
  if (text.empty()) place.refuse("it needs a value, such as H100");
}

void check_version(const Yaml& place, std::string_view text) {
  const bool bounded = text.starts_with(at_least);
  const std::string_view version = trim(text.substr(bounded ? at_least.size() : 0));
  // Numbers and dots, then perhaps a vendor's suffix, as in 1.117.1-a-63.
  const std::string_view numbers = version.substr(0, version.find_first_of("-+"));
  const bool well_formed =
      !numbers.empty() && std::isdigit(static_cast<unsigned char>(numbers.front())) != 0 &&
      numbers.find_first_not_of(bounded ? "0123456789." : "0123456789.*") == std::string_view::npos &&
      !numbers.ends_with('.') && !contains(numbers, "..") && (numbers == version || contains(numbers, ".")) &&
      version.find_first_of(" ,<>=") == std::string_view::npos;
  if (!well_formed)
    place.refuse("\"" + std::string(text) + R"(" is not a version such as 580.82.07, "580.*" or ">= 580")");
}

// Numbers compare as numbers, so that 07 is 7 and 100 is above 99.
std::strong_ordering compare_parts(const std::string& one, const std::string& other) {
  const auto left = to_number<std::uint64_t>(one);
  const auto right = to_number<std::uint64_t>(other);
  return left && right ? *left <=> *right : lower(one) <=> lower(other);
}

}  // namespace

void read_expectation(const Yaml& map, Expectation& expectation) {
  map.allow_only({"gpus", "gpu-model", "nics", "network-gbps", "driver", "firmware", "nccl"});
  if (map.entries().empty()) map.refuse("it needs a value, such as {gpus: 8}");
  // A key with no value would silently check nothing.
  for (const auto& [key, value] : map.entries()) {
    if (!value) value.refuse("it needs a value");
  }
  if (map["gpus"]) expectation.gpus = read_count(map["gpus"]);
  if (map["gpu-model"]) expectation.gpu_model = read_alternatives(map["gpu-model"], check_model);
  if (map["nics"]) expectation.nics = read_count(map["nics"]);
  if (map["network-gbps"]) expectation.network_gbps = read_rate(map["network-gbps"]);
  if (map["driver"]) expectation.driver = read_alternatives(map["driver"], check_version);
  if (map["firmware"]) expectation.firmware = read_alternatives(map["firmware"], check_version);
  if (map["nccl"]) expectation.nccl = read_alternatives(map["nccl"], check_version);
}

bool is_gpu_model(std::string_view wanted, std::string_view name) {
  const auto as_words = [](std::string_view text) { return " " + join(split(text, " -"), " ") + " "; };
  return matches(wanted, name) || matches("*" + as_words(wanted) + "*", as_words(name));
}

bool is_version(std::string_view wanted, std::string_view version) {
  if (contains(wanted, "*")) return matches(wanted, version);
  const bool bounded = wanted.starts_with(at_least);
  const std::vector<std::string> bound = split(wanted.substr(bounded ? at_least.size() : 0), ".-+ ");
  std::vector<std::string> parts = split(version, ".-+ ");
  parts.resize(bound.size(), "0");
  const auto order =
      std::lexicographical_compare_three_way(parts.begin(), parts.end(), bound.begin(), bound.end(), compare_parts);
  return bounded ? std::is_gteq(order) : std::is_eq(order);
}

}  // namespace fabricgate::config
