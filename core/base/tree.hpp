#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::inline base {

// A path in a node's file tree, live or captured. Links resolve as they would under chroot, so no link leads out of a
// captured tree. A path that does not exist converts to false, reads as empty and has no children.
// What is read from a captured tree is limited over the whole tree: `children` and the functions that read a file throw
// Error "input.limit".
class TreePath {
 public:
  // The top of the tree that is captured in the folder `root`, or of the live system if `root` is empty.
  static TreePath top(const std::string& root);

  TreePath operator/(std::string_view relative) const;
  explicit operator bool() const { return kind_ != Kind::absent; }
  bool is_folder() const { return kind_ == Kind::folder; }

  // The path's parts below the tree's top, with links resolved.
  const std::vector<std::string>& components() const { return components_; }
  std::string system_path() const;

  std::vector<std::string> children() const;  // sorted, with mlx5_2 before mlx5_10
  // The last component of a link's target, even if the target was not captured. Empty if `child` is not a link.
  std::string link_name(std::string_view child) const;

  std::optional<std::string> content() const;  // null unless this is a readable regular file
  std::string text() const;                    // the content, trimmed
  std::optional<int> integer() const;
  std::optional<double> quantity() const;  // the positive number at the start, as in "400 Gb/sec"
  std::uint32_t hex() const;
  std::string uevent(std::string_view key) const;  // the key's value in this folder's uevent file

 private:
  enum class Kind { absent, folder, file, special };

  struct Budgets;

  void walk(std::string_view relative, int& links_left);

  std::string root_;
  std::shared_ptr<Budgets> budgets_;  // null for the live system
  std::vector<std::string> components_;
  Kind kind_ = Kind::absent;
};

}  // namespace fabricgate::inline base
