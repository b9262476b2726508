// Finds and reads the files of an audit, within the limits on their number and size.
#pragma once

#include <string>
#include <vector>

#include "fabricgate/finding.hpp"

namespace fabricgate::workflow {

class AuditInputs {
 public:
  // `paths` are files and folders. `own_files` are the command's other files, which are left out. Throws Error
  // "input.limit" or "input.unreadable".
  AuditInputs(const std::vector<std::string>& paths, const std::vector<std::string>& own_files);

  const std::vector<std::string>& files() const { return files_; }
  // What the folders hold that is not among the files.
  const std::vector<Finding>& left_out() const { return left_out_; }
  bool has_broken_link() const { return has_broken_link_; }

  // The file's text, which is valid until the next call. Empty for a binary file.
  std::string_view read(std::size_t index);

 private:
  std::vector<std::string> files_in(const std::string& folder);
  void measure();

  std::vector<std::string> files_;
  std::vector<Finding> left_out_;
  bool has_broken_link_ = false;
  std::vector<std::size_t> sizes_;  // of each file's text; 0 for a pipe that has not been read
  std::size_t total_size_ = 0;
  std::string text_;
};

}  // namespace fabricgate::workflow
