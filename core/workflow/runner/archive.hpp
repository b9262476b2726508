#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fabricgate::workflow {

// Keeps a run's raw evidence in a new folder under --out. A file is named *.partial until it is complete.
class Archive {
 public:
  // If `out` is empty, the archive keeps nothing. Throws Error "output.unwritable".
  explicit Archive(const std::string& out);

  // The archive's folder. Empty if nothing is kept.
  const std::string& folder() const { return folder_; }
  // Returns the number for the next job's folder.
  int next_number() { return ++jobs_; }
  // The path of a file, as reports show it.
  std::string cite(const std::string& file) const;

  // append() and seal() do not throw, so that a full disk does not lose the verdict. A write error is available from
  // failure().
  void append(const std::string& file, std::string_view text);
  void seal();
  const std::string& failure() const { return failure_; }

 private:
  std::string folder_;
  std::set<std::string> open_;
  std::string failure_;
  int jobs_ = 0;
};

}  // namespace fabricgate::workflow
