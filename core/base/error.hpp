#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/finding_id.hpp"

namespace fabricgate::inline base {

// A failure that becomes a finding. If `remedy` is empty, the finding gets the default remedy for its id from
// configs/findings.yaml.
class Error : public std::runtime_error {
 public:
  Error(std::string id, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), id_(std::move(id)), remedy_(std::move(remedy)) {}

  const std::string& id() const { return id_; }
  const std::string& remedy() const { return remedy_; }

 private:
  std::string id_;
  std::string remedy_;
};

// Throws Error "input.option" about the flag --NAME.
[[noreturn]] inline void refuse_option(const std::string& name, const std::string& reason) {
  throw Error("input.option"_id, "--" + name + ": " + reason);
}

}  // namespace fabricgate::inline base
