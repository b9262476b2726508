// The common forms of a DeviceClass's CEL selectors.
#pragma once

#include "cluster/kubernetes/cluster.hpp"

namespace fabricgate::cluster::kubernetes {

// Terms joined by &&, each on the driver or on one attribute: ==, !=, a bare bool, has() or `in`.
class DeviceSelector {
 public:
  explicit DeviceSelector(const std::vector<std::string>& expressions);

  // False if a term was passed over, so that `admits` may say yes to too many.
  bool exact() const { return exact_; }
  bool admits(const Device& device) const;

 private:
  struct Term {
    std::string attribute;             // empty for the driver
    std::optional<std::string> value;  // null: it need only exist
    bool negated = false;
  };

  static std::optional<Term> read_term(std::string_view text);

  std::vector<Term> terms_;
  bool exact_ = true;
};

}  // namespace fabricgate::cluster::kubernetes
