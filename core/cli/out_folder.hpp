#pragma once

#include "model/stored/document.hpp"
#include "workflow/runner/folder_lock.hpp"

namespace fabricgate::cli {

// The --out folder, for as long as a command runs. It is claimed before the flags are parsed, so that no earlier output
// outlives a command that is refused or killed, however early.
class OutFolder {
 public:
  // Locks `out`, and puts aside what earlier commands left there. Throws Error "output.unwritable".
  void claim(const std::string& out, const std::vector<std::string>& words);

  // Saves the result of a command that stopped with an error. It does not replace a result that the command was given
  // to read, and makes no folder of its own. Throws Error "output.unwritable".
  void save_refusal(const Document& document) const;

 private:
  std::string out_;  // empty until the folder is claimed
  std::optional<workflow::FolderLock> lock_;
};

}  // namespace fabricgate::cli
