#pragma once

#include <string>

namespace fabricgate::workflow {

// Reserves an --out folder for this command, and makes the folder if it is missing. The kernel releases the lock when
// the process ends, even if it is killed.
class FolderLock {
 public:
  // Throws Error "output.unwritable" if another command holds the folder. A folder that cannot be written is left
  // unlocked: that is reported when something is saved, so that a result is still printed.
  explicit FolderLock(std::string folder);
  // Also removes a folder that the constructor made, if it is still empty.
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  // Whether the constructor made the folder, and nothing has been saved there.
  bool is_unused() const;

 private:
  std::string folder_;
  std::string path_;
  int file_ = -1;
  bool made_folder_ = false;
};

}  // namespace fabricgate::workflow
