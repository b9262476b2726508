#include "model/stored/redaction.hpp"

#include <utility>

#include "base/files.hpp"
#include "base/secrets.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/versioned.hpp"

namespace fabricgate::inline model {
namespace {

constexpr const char* hidden_mark = "...";
constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789abcdefghijklmnopqrstuvwxyz";

bool is_fabric_setting(std::string_view name, std::string_view value) {
  // "*CCL_*" covers NCCL, its plugins, and other vendors' libraries of the same kind.
  constexpr std::array known{
      "*CCL_*",           "FI_*",           "UCX_*",  "MLX5_*", "RDMAV_*", "OMPI_ALLOW_*",    "OMPI_MCA_btl*",
      "OMPI_MCA_pml*",    "OMPI_MCA_coll*", "CUDA_*", "PATH",   "OMP_*",   "LD_LIBRARY_PATH", "*_VISIBLE_DEVICES",
      "AICR_NCCL_FABRIC", "FABRICGATE_PL*"};
  return std::ranges::any_of(known, [&](const char* pattern) { return matches(pattern, name); }) &&
         !names_a_secret(std::string(name) + "=" + std::string(value));
}

// These flags take KEY=VALUE, or a path, and never a variable.
bool takes_plain_value(std::string_view flag) {
  return has(std::array<std::string_view, 4>{"--stage", "--node-selector", "--toleration", "--out"}, flag);
}

// Names and ids are left alone, because a password such as "nvidia" may also be part of a host name.
bool may_quote(std::string_view key) {
  constexpr std::array<std::string_view, 14> keys{"message",     "remedy",  "text",     "consequences", "reason",
                                                  "next_test",   "ticket",  "failures", "conclusion",   "value",
                                                  "recommended", "summary", "cause",    "action"};
  return has(keys, key);
}

class Redactor {
 public:
  void command(std::vector<std::string>& words) {
    std::string flag;
    bool is_stray_value = false;
    for (std::string& word : words) {
      // Two slips leave a secret as a word of its own: `--env HF_TOKEN abc`, and `sshpass -p abc` without quotes.
      const bool precedes_value = word == "-p" || (flag == "--env" && !contains(word, "="));
      if (std::exchange(is_stray_value, precedes_value) && !word.starts_with("--")) {
        add_secret(word);
        word = hidden_mark;
        continue;
      }
      std::size_t start = 0;
      if (word.starts_with("--")) {
        flag = word.substr(0, word.find('='));
        if (flag.size() == word.size()) continue;
        start = flag.size() + 1;
      }
      word = word.substr(0, start) + argument(std::exchange(flag, ""), word.substr(start));
    }
  }

  // A variable that a plugin set is a setting of its fabric, whatever its name.
  void variables(Env& env, const Env& origins = {}) {
    for (auto& [name, value] : env) {
      if (!is_fabric_setting(name, value) && !matches("the * plugin", value_of(origins, name)))
        value = hide_variable(name, value);
    }
  }

  // A program that fails may print its arguments or its environment, and reports quote that.
  template <class Section>
  void quotes(Section& section) const {
    if (replacements_.empty()) return;
    Json json = to_json(section);
    replace_in(json);
    read_json(json, section);
  }

 private:
  void replace_in(Json& json, std::string_view key = {}) const {
    if (json.is_structured()) {
      for (auto part = json.begin(); part != json.end(); ++part)
        replace_in(*part, json.is_object() ? std::string_view(part.key()) : key);
    }
    if (!json.is_string() || !may_quote(key)) return;
    auto& text = json.get_ref<std::string&>();
    for (const auto& [secret, shown] : replacements_) {
      for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += shown.size())
        text.replace(at, secret.size(), shown);
    }
  }

  std::string argument(const std::string& flag, const std::string& text) {
    if (flag.starts_with("--ssh")) return ssh_command(text);
    // A recipe or a patch that is written in the flag may set variables.
    if ((flag == "--recipe" || flag == "--pod-patch") && is_inline_document(text))
      return matches("*env*", text) || names_a_secret(text) ? hidden_mark : text;
    if (flag != "--env") return takes_plain_value(flag) ? text : assignments(text, flag.ends_with("-arg"));
    // The name is followed by "=", or by something else in a mistake such as "HF_TOKEN abc".
    const std::size_t end = std::min(text.find_first_not_of(name_letters), text.size());
    const std::string name = text.substr(0, end);
    if (end == text.size() || is_fabric_setting(name, text.substr(end + 1))) return text;
    replacements_[text] = text.substr(0, end + 1) + hide_variable(name, text.substr(end + 1));
    return replacements_[text];
  }

  // Hides everything after the first NAME= that is not a fabric setting. srun's --export has a list of them.
  // Elsewhere a name in lower case is more likely part of a path, as in nodes=4.log.
  std::string assignments(const std::string& text, bool any_case) {
    for (std::size_t at = text.find('=', 1); at != std::string::npos; at = text.find('=', at + 1)) {
      const std::size_t start = text.find_last_not_of(name_letters, at - 1) + 1;
      const std::string name = text.substr(start, at - start);
      const bool stands_alone = !name.empty() && (start == 0 || contains("=, ", text.substr(start - 1, 1)));
      const bool is_variable =
          stands_alone && (any_case || std::ranges::none_of(name, [](char letter) { return letter >= 'a'; }));
      const std::string value = text.substr(at + 1);
      if (is_variable ? !is_fabric_setting(name, value) : names_a_secret(text))
        return text.substr(0, at + 1) + hide_variable(name, value);
    }
    return matches("*://*:*@*", text) || matches("*:*@*/*", text) ? hidden_mark : text;
  }

  // Any argument may be a password, so only the program's name is shown.
  std::string ssh_command(const std::string& text) {
    const std::vector<std::string> words = split(text, " \t'\"");
    for (std::size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (index != 0 && (has(std::array{"-p", "-pw"}, words[index - 1]) || matches("--*pass*", words[index - 1])))
        add_secret(word);
      if (word.starts_with("-p")) add_secret(word.substr(2));
      if (contains(word, "=") && (names_a_secret(word) || matches("*pass=*", word)))
        add_secret(word.substr(word.find('=') + 1));
    }
    if (words.empty() || contains(words.front(), "=")) return hidden_mark;
    return words.size() == 1 ? text : words.front() + " " + hidden_mark;
  }

  // A value such as a host name also belongs in findings. So unless the name suggests a secret, the value is removed
  // from them only where it follows the name.
  std::string hide_variable(const std::string& name, const std::string& value) {
    if (!value.empty()) replacements_[name + "=" + value] = name + "=" + hidden_mark;
    if (!names_a_secret(name + "=" + value)) return hidden_mark;
    add_secret(value);
    // `sweep` takes a list of values.
    for (const std::string& item : split(value, ",")) add_secret(item);
    return hidden_mark;
  }

  void add_secret(const std::string& value) {
    if (value.size() >= shortest_secret) replacements_[value] = hidden_mark;
  }

  // In descending order, so that a text is replaced before any other that is the start of it.
  std::map<std::string, std::string, std::greater<>> replacements_;
};

}  // namespace

void redact(Document& document) {
  Result& result = document.result;
  Redactor redactor;
  if (result.provenance) {
    redactor.command(result.provenance->command);
    redactor.variables(result.provenance->env);
  }
  for (CheckResult& check : result.checks) {
    for (NodeResult& node : check.nodes) redactor.variables(node.env, node.env_origins);
  }
  redactor.quotes(result.findings);
  redactor.quotes(document.localization);
  redactor.quotes(document.sweep);
  redactor.quotes(document.acceptance);
}

}  // namespace fabricgate::inline model
