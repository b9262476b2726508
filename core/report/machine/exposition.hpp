// Writes Prometheus's text format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::report {

// A name that ends in _total is a counter, and any other a gauge.
struct Metric {
  std::string_view name;
  std::string_view help;
};

// As in `,node="gpu01"`. Empty for an empty value.
std::string label(std::string_view name, std::string_view value);
std::optional<double> bytes_per_second(std::optional<double> gbs);

// Prometheus requires that no series repeats, and that all the series of one metric are written together.
class Exposition {
 public:
  explicit Exposition(const std::string& command) : command_(label("command", command.empty() ? "unknown" : command)) {}

  // An unknown value gives no sample.
  void set(const Metric& metric, const std::string& labels, std::optional<double> value);
  void count(const Metric& metric, const std::string& labels) { ++sample(metric, labels); }
  std::string text() const;

 private:
  struct Family {
    std::string_view help;
    std::map<std::string, double> samples;
  };

  double& sample(const Metric& metric, const std::string& labels);

  std::string command_;
  std::map<std::string, Family> families_;
};

}  // namespace fabricgate::report
