#pragma once

#include <map>
#include <set>
#include <string>

namespace fabricgate::inline base {

struct FolderListing {
  std::set<std::string> files;
  std::map<std::string, std::string> skipped;  // by path: what it is, as in "a hidden folder"
  std::set<std::string> broken_links;
};

enum class HiddenFiles { read, skip };

// Lists the regular files in a folder and its subfolders, and follows links. Leaves out fabricgate's own result files.
// A version control system's folder is always skipped. Throws Error "input.unreadable".
FolderListing list_folder(const std::string& folder, HiddenFiles hidden);

}  // namespace fabricgate::inline base
