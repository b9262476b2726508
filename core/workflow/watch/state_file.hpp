#pragma once

#include "model/link_state.hpp"

namespace fabricgate::workflow {

// The state file, locked against other commands for as long as this object lives. Every member throws Error
// "watch.state" or "output.unwritable" if the file cannot be used.
class StateFile {
 public:
  StateFile(const std::string& path, double wait_seconds);
  ~StateFile();
  StateFile(const StateFile&) = delete;
  StateFile& operator=(const StateFile&) = delete;

  // Null if there is no earlier reading, and then a finding says why. A file that is damaged, or from a newer release,
  // is kept under another name.
  std::optional<LinkState> read(std::vector<Finding>& findings) const;
  void write(const LinkState& state) const;

 private:
  std::string path_;
  int lock_ = -1;
};

}  // namespace fabricgate::workflow
