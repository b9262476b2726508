#include "workflow/audit/inputs.hpp"

#include <filesystem>
#include <span>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/text/plain_text.hpp"
#include "base/text/text_source.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t most_audit_files = 20'000;
constexpr std::size_t largest_audit_file = 128U << 20U;
constexpr std::size_t largest_audit = 512U << 20U;

void check_audit_size(std::size_t total) {
  if (total > largest_audit) {
    throw Error("input.limit"_id, "the files are larger than the limit of 512 MiB for one audit",
                "Audit one pod at a time.");
  }
}

// As in "a, b, c and 2 more".
std::string first_paths(const std::vector<std::string>& paths) {
  const std::size_t shown = std::min<std::size_t>(paths.size(), 8);
  return join(std::span(paths).first(shown)) +
         (shown < paths.size() ? " and " + std::to_string(paths.size() - shown) + " more" : "");
}

}  // namespace

AuditInputs::AuditInputs(const std::vector<std::string>& paths, const std::vector<std::string>& own_files) {
  std::set<std::filesystem::path> seen;
  std::error_code error;
  for (const std::string& own : own_files) seen.insert(std::filesystem::weakly_canonical(own, error));
  for (const std::string& path : paths) {
    for (const std::string& file : std::filesystem::is_directory(path, error) ? files_in(path) : std::vector{path}) {
      const std::filesystem::path real = std::filesystem::weakly_canonical(file, error);
      if (error || seen.insert(real).second) files_.push_back(file);
      if (files_.size() > most_audit_files) {
        throw Error("input.limit"_id,
                    "there are more files than the limit of " + std::to_string(most_audit_files) + " for one audit",
                    "Check that these are the folders that you meant, or audit one pod at a time.");
      }
    }
  }
  measure();
}

std::vector<std::string> AuditInputs::files_in(const std::string& folder) {
  const FolderListing listing = list_folder(folder);
  std::vector<std::string> files;
  std::map<std::string, std::vector<std::string>> skipped;  // by what they are
  for (const auto& [path, what] : listing.skipped) skipped[what].push_back(path);
  for (const std::string& file : listing.files) {
    const bool is_backup = file.ends_with('~');
    (is_backup || file.ends_with(".md") ? skipped[is_backup ? "an editor's backup" : "a Markdown note"] : files)
        .push_back(file);
  }
  for (const auto& [what, paths] : skipped) {
    left_out_.push_back({.id = "input.skipped"_id,
                         .severity = Severity::info,
                         .message = "not read (" + what + "): " + first_paths(paths)});
  }
  if (!listing.broken_links.empty()) {
    has_broken_link_ = true;
    left_out_.push_back({.id = "input.broken-link"_id,
                         .severity = Severity::warning,
                         .message = "not read (a link to something that does not exist): " +
                                    first_paths({listing.broken_links.begin(), listing.broken_links.end()})});
  }
  return files;
}

// Refuses too much input before any of it is parsed. The size on disk would not do, because a file may be compressed.
void AuditInputs::measure() {
  for (const std::string& path : files_) {
    std::size_t& size = sizes_.emplace_back();
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) continue;  // a pipe can be read only once
    TextSource source(path);
    for (auto block = source.next(); !block.empty() && source.binary_kind().empty(); block = source.next()) {
      size += block.size();
      if (size > largest_audit_file)
        throw Error("input.limit"_id, path + " is larger than the limit of 128 MiB for one file");
      check_audit_size(total_size_ += block.size());
    }
  }
}

std::string_view AuditInputs::read(std::size_t index) {
  std::string().swap(text_);  // so that two large files are never in memory together
  text_ = read_plain_text(files_.at(index), largest_audit_file, "input.limit"_id).value_or("");
  if (sizes_[index] == 0) check_audit_size(total_size_ += sizes_[index] = text_.size());
  return text_;
}

}  // namespace fabricgate::workflow
