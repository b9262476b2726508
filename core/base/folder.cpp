#include "base/folder.hpp"

#include <array>
#include <filesystem>

#include "base/error.hpp"
#include "base/limit.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {

FolderListing list_folder(const std::string& folder) try {
  namespace fs = std::filesystem;
  FolderListing listing;
  Budget entries(folder, {100000, "files and subfolders"});
  std::set<fs::path> visited{fs::canonical(folder)};
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    entries.spend(1);
    const std::string name = entry->path().filename();
    std::error_code error;
    const fs::file_status status = entry->status(error);
    if (has(std::array<std::string_view, 3>{".git", ".hg", ".svn"}, name)) {
      listing.skipped[entry->path()] = "the data of a version control system";
    } else if (!fs::exists(status) && entry->is_symlink()) {
      listing.broken_links.insert(entry->path());
    } else if (fs::is_directory(entry->status())) {
      // Enter each folder once, because links can form a cycle.
      if (visited.insert(fs::canonical(entry->path())).second) continue;
    } else if (!fs::is_regular_file(status)) {
      listing.skipped[entry->path()] = "not a regular file";
    } else if (name != "result.json" && name != "result.previous.json" && name != out_lock_file) {
      listing.files.insert(entry->path());
    }
    entry.disable_recursion_pending();
  }
  return listing;
} catch (const std::filesystem::filesystem_error& error) {
  throw Error("input.unreadable"_id, "cannot read all of " + folder + ": " + error.code().message(),
              "Check its permissions.");
}

}  // namespace fabricgate::inline base
