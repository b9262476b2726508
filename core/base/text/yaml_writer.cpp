#include "base/text/yaml_writer.hpp"

#include <yaml-cpp/emitter.h>

#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

// Whether the text can be written without quotes. Kubernetes reads YAML 1.1, where `no`, `1_000` and `1:30` are not
// strings.
bool may_stand_bare(const std::string& text) {
  static constexpr std::array<std::string_view, 9> keywords{"y",   "n",    "yes",   "no",  "on",
                                                            "off", "true", "false", "null"};
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || has(std::string_view("-_./"), letter);
  };
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text.front())) != 0 || text.front() == '/') &&
         std::ranges::all_of(text, plain) && !has(keywords, lower(text));
}

void emit_text(YAML::Emitter& out, const std::string& text) {
  if (!may_stand_bare(text)) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_string()) return emit_text(out, value.get<std::string>());
  if (!value.is_structured()) {
    out << dump(value);
    return;
  }
  if (value.empty()) out << YAML::Flow;
  out << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    if (value.is_object()) emit_text(out, entry.key());
    emit(out, *entry);
  }
  out << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string yaml_documents(const std::string& json_list) {
  std::vector<std::string> documents;
  for (const Json& object : Json::parse(json_list)) {
    YAML::Emitter out;
    out.SetOutputCharset(YAML::EscapeNonAscii);
    emit(out, object);
    documents.push_back(std::string(out.c_str()) + "\n");
  }
  return join(documents, "---\n");
}

}  // namespace fabricgate::inline base
