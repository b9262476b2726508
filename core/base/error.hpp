#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace fabricgate::inline base {

// A failure that becomes a finding: it has a stable id, what was seen, and what to do.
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

}  // namespace fabricgate::inline base
