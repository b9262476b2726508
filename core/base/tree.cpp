#include "base/tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/limit.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

constexpr int max_links = 40;
constexpr Limit largest_tree_file{4U << 20U};
constexpr Limit tree_bytes{64U << 20U};
constexpr Limit tree_entries{300000, "folder entries"};

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = readlink(path.c_str(), target.data(), target.size());
  return length > 0 ? std::string(target.data(), static_cast<std::size_t>(length)) : std::string();
}

}  // namespace

struct TreePath::Budgets {
  Budget entries;
  Budget bytes;
};

TreePath TreePath::top(const std::string& root) {
  TreePath place;
  std::array<char, PATH_MAX> resolved;
  if (realpath((root + "/.").c_str(), resolved.data()) == nullptr) return place;
  place.root_ = resolved.data();
  if (place.root_ == "/") place.root_.clear();
  place.kind_ = Kind::folder;
  const std::string input = "the captured tree " + root;
  if (!root.empty()) place.budgets_ = std::make_shared<Budgets>(Budgets{{input, tree_entries}, {input, tree_bytes}});
  return place;
}

TreePath TreePath::operator/(std::string_view relative) const {
  TreePath place = *this;
  int links_left = max_links;
  place.walk(relative, links_left);
  if (!place) place.components_.clear();
  return place;
}

void TreePath::walk(std::string_view relative, int& links_left) {
  for (std::string& step : split(relative, "/")) {
    if (!is_folder()) {
      kind_ = Kind::absent;
      return;
    }
    if (step == ".." && !components_.empty()) components_.pop_back();
    if (step == ".." || step == ".") continue;

    components_.push_back(std::move(step));
    const std::string path = system_path();
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || (S_ISLNK(status.st_mode) && --links_left < 0)) {
      kind_ = Kind::absent;
    } else if (S_ISLNK(status.st_mode)) {
      std::string target = link_target(path);
      components_.pop_back();
      if (target.starts_with('/')) components_.clear();
      if (target.starts_with(root_ + "/")) target.erase(0, root_.size());
      walk(target, links_left);
    } else if (!S_ISDIR(status.st_mode)) {
      kind_ = S_ISREG(status.st_mode) ? Kind::file : Kind::special;
    }
  }
}

std::string TreePath::system_path() const {
  return root_ + "/" + join(components_, "/");
}

std::vector<std::string> TreePath::children() const {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(is_folder() ? opendir(system_path().c_str()) : nullptr, closedir);
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (budgets_) budgets_->entries.spend(1);
    names.emplace_back(name);
  }
  std::ranges::sort(names,
                    [](const auto& one, const auto& other) { return strverscmp(one.c_str(), other.c_str()) < 0; });
  return names;
}

std::string TreePath::link_name(std::string_view child) const {
  if (!is_folder()) return {};
  const auto parts = split(link_target(system_path() + "/" + std::string(child)), "/");
  return parts.empty() ? std::string() : parts.back();
}

std::optional<std::string> TreePath::content() const {
  const int file = kind_ == Kind::file ? open(system_path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (file < 0) return std::nullopt;
  std::string bytes;
  std::array<char, 4096> block;
  ssize_t length = 0;
  while (bytes.size() <= largest_tree_file.most && (length = read(file, block.data(), block.size())) > 0) {
    bytes.append(block.data(), static_cast<std::size_t>(length));
  }
  close(file);
  if (budgets_) {
    largest_tree_file.check(system_path(), bytes.size());
    budgets_->bytes.spend(bytes.size());
  }
  if (length < 0 && bytes.empty()) return std::nullopt;
  return bytes;
}

std::string TreePath::text() const {
  return std::string(trim(content().value_or("")));
}

std::optional<int> TreePath::integer() const {
  return to_number<int>(text());
}

std::optional<double> TreePath::quantity() const {
  const double number = std::strtod(text().c_str(), nullptr);
  if (!std::isfinite(number) || number <= 0) return std::nullopt;
  return number;
}

std::uint32_t TreePath::hex() const {
  return static_cast<std::uint32_t>(std::strtoul(text().c_str(), nullptr, 16));
}

std::string TreePath::uevent(std::string_view key) const {
  const std::string prefix = std::string(key) + "=";
  for (const std::string& line : split((*this / "uevent").text(), "\n")) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return {};
}

}  // namespace fabricgate::inline base
