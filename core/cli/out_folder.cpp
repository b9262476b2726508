#include "cli/out_folder.hpp"

#include <unistd.h>

#include "workflow/runner/earlier_runs.hpp"
#include "workflow/runner/result_folder.hpp"

namespace fabricgate::cli {
namespace {

// Every operand and flag value that could be the path of an input file.
std::vector<std::string> possible_inputs(const std::vector<std::string>& words) {
  std::vector<std::string> inputs;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const std::string value = word.starts_with("--") ? word.substr(word.find('=') + 1) : word;
    const bool is_from = word.starts_with("--from=") || (index > 0 && words[index - 1] == "--from");
    inputs.push_back(is_from ? result_file(value) : value);
  }
  return inputs;
}

}  // namespace

void OutFolder::claim(const std::string& out, const std::vector<std::string>& words) {
  lock_.emplace(out);
  workflow::retire_outputs(out, possible_inputs(words));
  out_ = out;
}

void OutFolder::save_refusal(const Document& document) const {
  if (out_.empty() || lock_->is_unused() || access(out_.c_str(), W_OK | X_OK) != 0) return;
  if (access((out_ + "/result.json").c_str(), F_OK) != 0) workflow::save_document(out_, document);
}

}  // namespace fabricgate::cli
