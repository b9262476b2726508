#include "workflow/watch/state_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/process/loop.hpp"
#include "base/utc.hpp"
#include "model/stored/stored.hpp"

namespace fabricgate::workflow {

// The lock is on a file of its own, because each write replaces the state file.
StateFile::StateFile(const std::string& path, double wait_seconds) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  path_ = error ? path : target.string();
  if (!target.has_filename() || (fs::exists(target, error) && !fs::is_regular_file(target, error)))
    throw Error("watch.state"_id, "the state file " + path + " is not a regular file");
  make_folder(target.parent_path());
  lock_ = open((path_ + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (lock_ < 0) throw Error("watch.state"_id, "cannot lock " + path_ + ": " + std::strerror(errno));
  const auto deadline = from_now(wait_seconds);
  // Any other error means that the file system has no locks.
  while (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (Clock::now() >= deadline) {
      close(lock_);
      throw Error("watch.state"_id, "another command keeps " + path_ + " locked", "End that command.");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

StateFile::~StateFile() {
  close(lock_);
}

std::optional<LinkState> StateFile::read(std::vector<Finding>& findings) const {
  if (access(path_.c_str(), R_OK) != 0) {
    if (errno != ENOENT) throw Error("watch.state"_id, "cannot read " + path_ + ": " + std::strerror(errno));
    findings.push_back({.id = "watch.first-reading"_id,
                        .severity = Severity::info,
                        .message = path_ + " did not exist, so this is the first reading"});
    return std::nullopt;
  }
  try {
    return read_link_state(path_);
  } catch (const Error& error) {
    const std::string kept = path_ + ".kept-" + utc_now("%Y%m%dT%H%M%SZ") + "-" + random_hex(2);
    rename_file(path_, kept);
    findings.push_back({.id = "watch.state-replaced"_id,
                        .severity = Severity::warning,
                        .message = error.what() + (". This reading starts anew, and the file is kept as " + kept)});
    return std::nullopt;
  }
}

void StateFile::write(const LinkState& state) const {
  replace_file(path_, link_state_document(state));
}

}  // namespace fabricgate::workflow
