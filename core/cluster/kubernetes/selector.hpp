// Evaluates the common forms of a DeviceClass's CEL selectors.
#pragma once

#include "cluster/kubernetes/cluster.hpp"

namespace fabricgate::cluster::kubernetes {

// Supports terms joined by &&. Each term tests the driver or one attribute, with ==, !=, a bare bool, has() or `in`.
class DeviceSelector {
 public:
  explicit DeviceSelector(const std::vector<std::string>& expressions);

  // False if an unsupported term was ignored. `admits` may then accept devices that the real selector rejects.
  bool exact() const { return exact_; }
  bool admits(const Device& device) const;

 private:
  struct Term {
    std::string attribute;             // empty if the term tests the driver
    std::optional<std::string> value;  // if null, the attribute only has to exist
    bool negated = false;
  };

  static std::optional<Term> read_term(std::string_view text);

  std::vector<Term> terms_;
  bool exact_ = true;
};

}  // namespace fabricgate::cluster::kubernetes
