#include "workflow/runner/earlier_runs.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/document.hpp"
#include "model/stored/stored.hpp"

namespace fabricgate::workflow {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& file) {
  std::error_code error;
  return fs::is_regular_file(file, error);
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code error;
  return fs::equivalent(one, other, error);
}

// Whether the file is the result of a command that stopped with an error before it measured anything.
bool is_refusal(const std::string& path) try {
  if (!is_result_file(path)) return false;
  const Result result = read_saved_result(path).result;
  return result.verdict == Verdict::error && result.checks.empty();
} catch (const Error&) {
  return false;
}

// Prefers a hard link, which needs no room on a full disk.
void duplicate(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::remove(to, error);
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to, error);
  if (error) throw Error("output.unwritable"_id, "cannot write " + to.string() + ": " + error.message());
}

void remove_output(const fs::path& file) {
  if (std::error_code error; !fs::remove(file, error) && error)
    throw Error("output.unwritable"_id, "cannot remove " + file.string() + ": " + error.message());
}

// The numbered folders under `out`/earlier.
class EarlierRuns {
 public:
  explicit EarlierRuns(const fs::path& out) : top_(out / "earlier") {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(top_, error)) {
      if (const auto number = to_number<std::uint32_t>(entry.path().filename().string())) numbers_.push_back(*number);
    }
  }

  // Keeps a copy of the file under `name`, unless one is already kept.
  void keep(const fs::path& file, const std::string& name) {
    const auto holds_it = [&](std::uint64_t number) {
      return is_same_file(file, top_ / std::to_string(number) / name);
    };
    if (is_present(file) && std::ranges::none_of(numbers_, holds_it)) duplicate(file, folder() / name);
  }

  // Sends the next files to a new folder.
  void close_folder() { folder_.clear(); }

 private:
  const fs::path& folder() {
    if (!folder_.empty()) return folder_;
    numbers_.push_back(numbers_.empty() ? 1 : std::ranges::max(numbers_) + 1);
    folder_ = top_ / std::to_string(numbers_.back());
    make_folder(folder_);
    return folder_;
  }

  fs::path top_;
  std::vector<std::uint64_t> numbers_;
  fs::path folder_;
};

}  // namespace

void keep_earlier_copy(const std::string& out, const std::string& name) {
  EarlierRuns(out).keep(fs::path(out) / name, name);
}

void retire_outputs(const std::string& out, const std::vector<std::string>& inputs) try {
  const fs::path top = out;
  const fs::path result = top / "result.json";
  const fs::path previous = top / "result.previous.json";
  const auto can_go = [&](const fs::path& file) {
    std::error_code error;
    const fs::path real = fs::canonical(file, error);
    return is_present(file) &&
           std::ranges::none_of(inputs, [&](const std::string& input) { return fs::canonical(input, error) == real; });
  };
  EarlierRuns earlier(top);
  // An older release kept that result nowhere else.
  earlier.keep(previous, "result.json");
  earlier.close_folder();
  for (const char* name : {"healthy.txt", "sweep.csv", "acceptance.html"}) {
    earlier.keep(top / name, name);
    if (can_go(top / name)) remove_output(top / name);
  }
  // A refusal is not worth keeping, and would push the last real result out of result.previous.json.
  if (is_present(result) && !is_refusal(result)) {
    earlier.keep(result, "result.json");
    if (!is_present(previous) || can_go(previous)) duplicate(result, previous);
  }
  if (can_go(result)) remove_output(result);
} catch (const Error&) {
  // On a full disk the earlier result stays where it is. It has the healthy nodes too, so their stale list can go.
  if (std::error_code error; is_present(out + "/result.json")) fs::remove(out + "/healthy.txt", error);
  throw;
}

}  // namespace fabricgate::workflow
