#include "workflow/runner/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/folder.hpp"

namespace fabricgate::workflow {
namespace {

bool is_still_named(int file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

// The lock is on a file, because NFS does not tell other clients of a lock on a folder.
FolderLock::FolderLock(std::string folder) : folder_(std::move(folder)), path_(folder_ + "/" + out_lock_file) {
  // A command that is just ending removes the file, so the file that was locked may no longer be the one in the folder.
  constexpr int most_tries = 10;
  for (int tries = 0; tries < most_tries; ++tries) {
    std::error_code error;
    made_folder_ = std::filesystem::create_directories(folder_, error) || made_folder_;
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    // Another user's lock file may be read-only.
    if (file_ < 0) file_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (file_ < 0) return;
    // Any other error means that the file system has no locks.
    const bool taken = flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && is_still_named(file_, path_)) return;
    close(file_);
    if (taken) break;
  }
  throw Error("output.unwritable"_id, "another fabricgate command is still writing to " + folder_,
              "Wait until it ends, or choose another --out.");
}

FolderLock::~FolderLock() {
  if (file_ < 0) return;
  unlink(path_.c_str());
  close(file_);
  if (made_folder_) rmdir(folder_.c_str());
}

bool FolderLock::is_unused() const {
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder_, error);
  return made_folder_ && std::ranges::all_of(entries, [](const std::filesystem::directory_entry& entry) {
           return entry.path().filename() == out_lock_file;
         });
}

}  // namespace fabricgate::workflow
