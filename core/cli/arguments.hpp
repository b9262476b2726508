#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace fabricgate::cli {

struct Option {
  std::string name;
  std::string value;  // its placeholder in the help; empty for a switch
  std::string help;
  bool repeats = false;
};

// A parsed command line. Whatever is wrong with it throws Error "input.option", naming the flag.
class Arguments {
 public:
  Arguments(const std::vector<std::string>& words, const std::vector<Option>& options);

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  // Each occurrence, split at its commas.
  std::vector<std::string> list(const std::string& name) const;
  std::optional<std::string> text(const std::string& name) const;
  // Trimmed and in lower case.
  std::optional<std::string> one_of(const std::string& name, const std::vector<std::string>& words) const;
  std::optional<int> count(const std::string& name, int most) const;
  std::optional<std::uint64_t> size(const std::string& name) const;
  std::optional<double> seconds(const std::string& name) const;

  Arguments with(const std::string& name, const std::string& value) const;
  Arguments without(const std::string& name) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
};

std::string describe_options(const std::vector<Option>& options);

}  // namespace fabricgate::cli
