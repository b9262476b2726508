#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fabricgate::workflow {

// Keeps a run's raw evidence in a new folder under --out. A file is named *.partial until it is complete.
class Archive {
 public:
  // With an empty `out` it keeps nothing. Throws Error "output.unwritable".
  explicit Archive(const std::string& out);

  // Empty if nothing is kept.
  const std::string& folder() const { return folder_; }
  // Numbers the jobs' folders.
  int next_number() { return ++jobs_; }
  // The path of a file, as reports show it.
  std::string cite(const std::string& file) const;

  // These do not throw, so that a full disk does not lose the verdict. See `failure`.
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
