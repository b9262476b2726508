#include "workflow/runner/archive.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/utc.hpp"

namespace fabricgate::workflow {

Archive::Archive(const std::string& out) {
  if (out.empty()) return;
  folder_ = std::filesystem::path(out) / "evidence" / (utc_now("%Y%m%dT%H%M%SZ-") + random_hex(2));
  make_folder(folder_);
}

std::string Archive::cite(const std::string& file) const {
  return folder_.empty() ? file : folder_ + "/" + file;
}

void Archive::append(const std::string& file, std::string_view text) try {
  if (folder_.empty() || !failure_.empty()) return;
  if (open_.insert(cite(file)).second) make_folder(std::filesystem::path(cite(file)).parent_path());
  append_to_file(cite(file) + ".partial", text);
} catch (const Error& error) {
  failure_ = error.what();
}

void Archive::seal() try {
  for (const std::string& path : std::exchange(open_, {})) {
    if (failure_.empty()) rename_file(path + ".partial", path);
  }
} catch (const Error& error) {
  failure_ = error.what();
}

}  // namespace fabricgate::workflow
