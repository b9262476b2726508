#include "config/plugins/trust.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/install.hpp"
#include "fabricgate/shell.hpp"

namespace fabricgate::config {
namespace {

namespace fs = std::filesystem;

bool owns(uid_t user, const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_uid == user;
}

// Trusts root, this user and the program's owner. In a user namespace, the owner of "/" counts as root.
bool is_trusted(uid_t owner) {
  return owner == 0 || owner == geteuid() || owns(owner, own_program()) || owns(owner, "/");
}

// Whether the file's owner is the only member of the file's group. False if the file has an ACL, because the group's
// permission bits then also cover the users that the ACL names.
bool has_private_group(const fs::path& path, const struct stat& status) {
  const passwd* owner = getpwuid(status.st_uid);
  const group* own = getgrgid(status.st_gid);
  if (owner == nullptr || own == nullptr || owner->pw_gid != status.st_gid) return false;
  const std::string name = owner->pw_name;
  for (char* const* member = own->gr_mem; *member != nullptr; ++member) {
    if (name != *member) return false;
  }
  return name == own->gr_name && getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) < 0;
}

// Whether fabricgate itself is under this folder. Anyone who can write to such a folder can already replace the
// program, so checking the folder's permissions would add no safety.
bool holds_program(const fs::path& folder) {
  std::error_code error;
  for (fs::path above = own_program(); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, folder, error)) return true;
  }
  return false;
}

void inspect(const fs::path& step, const struct stat& status, const std::string& plugin) {
  const bool folder = S_ISDIR(status.st_mode);
  const bool link = S_ISLNK(status.st_mode);
  if (folder && holds_program(step)) return;
  const auto refuse = [&](const std::string& reason, const std::string& command) {
    const std::string what = folder ? "the folder " + step.string() : step == plugin ? "it" : step.string();
    throw Error("plugin.failed"_id, plugin + ": " + what + " " + reason,
                "If you trust the contents, run: " + command + " " + shell_word(step.string()));
  };
  if (!is_trusted(status.st_uid)) {
    refuse("belongs to another user (uid " + std::to_string(status.st_uid) + ")",
           std::string(link ? "chown -h " : "chown ") + std::to_string(geteuid()));
  }
  if (link || (folder && (status.st_mode & S_ISVTX) != 0)) return;
  if ((status.st_mode & S_IWOTH) != 0) refuse("can be written by anyone", "chmod go-w");
  if ((status.st_mode & S_IWGRP) != 0 && !has_private_group(step, status))
    refuse("can be written by its group (gid " + std::to_string(status.st_gid) + ")", "chmod g-w");
}

void walk(const fs::path& path, const std::string& plugin) {
  fs::path step;
  for (const fs::path& part : path) {
    if (part.empty() || part == ".") continue;
    step /= part;
    struct stat status{};
    if (lstat(step.c_str(), &status) != 0)
      throw Error("plugin.failed"_id, plugin + ": cannot inspect " + step.string());
    inspect(step, status, plugin);
    if (S_ISLNK(status.st_mode)) walk(step.parent_path() / fs::read_symlink(step), plugin);
  }
}

}  // namespace

void require_trusted(const std::string& path) {
  walk(fs::absolute(path), path);
}

}  // namespace fabricgate::config
