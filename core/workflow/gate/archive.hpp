#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fabricgate::workflow {

// Keeps a run's raw evidence in a new folder under --out. A file is named *.partial until it is whole.
class Archive {
 public:
  // With an empty `out` it keeps nothing. Throws Error "output.unwritable".
  explicit Archive(const std::string& out);

  // Empty if it keeps nothing.
  const std::string& folder() const { return folder_; }
  // To tell the jobs' folders apart.
  int next_number() { return ++jobs_; }
  // The name by which reports cite a file.
  std::string cite(const std::string& file) const;

  // A failure to write is held back, so that a full disk does not cost the verdict.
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
