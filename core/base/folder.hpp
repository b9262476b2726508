#pragma once

#include <map>
#include <set>
#include <string>

namespace fabricgate::inline base {

struct FolderListing {
  std::set<std::string> files;
  std::map<std::string, std::string> skipped;  // by path: what it is, as in "not a regular file"
  std::set<std::string> broken_links;
};

// The file that a running command locks in its --out folder.
inline constexpr const char* out_lock_file = "fabricgate.lock.partial";

// Lists the regular files in a folder and its subfolders, including hidden ones, and follows links. Skips a version
// control system's folder, and leaves out fabricgate's own results and lock. Throws Error "input.unreadable", or
// "input.limit" if there are too many.
FolderListing list_folder(const std::string& folder);

}  // namespace fabricgate::inline base
