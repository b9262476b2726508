#include "cluster/kubernetes/selector.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// Removes whitespace outside strings, and turns single quotes into double quotes.
std::string compact(std::string_view expression) {
  std::string text;
  char quote = 0;
  for (const char letter : expression) {
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
      text += '"';
    } else if (quote != 0 || !trim({&letter, 1}).empty()) {
      text += letter;
    }
  }
  return text;
}

// Splits the text at each operator `sign` that is outside strings and brackets.
std::vector<std::string_view> operands(std::string_view text, std::string_view sign) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (quoted) continue;
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
    if (depth != 0 || at < start || !text.substr(at).starts_with(sign)) continue;
    parts.push_back(text.substr(start, at - start));
    start = at + sign.size();
  }
  parts.push_back(text.substr(start));
  return parts;
}

// The text between the prefix `before` and the suffix `after`. Null if either is missing, or if that text contains a
// `forbidden` character.
std::optional<std::string> between(std::string_view text, std::string_view before, std::string_view after,
                                   std::string_view forbidden = "\"\\") {
  if (text.size() < before.size() + after.size() || !text.starts_with(before) || !text.ends_with(after)) return {};
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  if (text.find_first_of(forbidden) != std::string_view::npos) return {};
  return std::string(text);
}

std::optional<std::string> literal(std::string_view text) {
  if (text == "true" || text == "false" || to_number<std::int64_t>(text)) return std::string(text);
  return between(text, "\"", "\"");
}

std::optional<std::string> attribute(std::string_view text) {
  const std::size_t end = text.find(']');
  if (end == std::string_view::npos) return {};
  const auto domain = between(text.substr(0, end), "device.attributes[\"", "\"");
  auto name = between(text.substr(end), "].", "", "\"\\()[].<>=!?+-*/%");
  if (!name) name = between(text.substr(end), "][\"", "\"]");
  return domain && name ? std::optional(*domain + "/" + *name) : std::nullopt;
}

}  // namespace

DeviceSelector::DeviceSelector(const std::vector<std::string>& expressions) {
  for (const std::string& expression : expressions) {
    std::vector<std::string> pending{compact(expression)};
    while (!pending.empty()) {
      const std::string text = std::move(pending.back());
      pending.pop_back();
      const bool conjunction = operands(text, "||").size() == 1 && operands(text, "?").size() == 1;
      const auto parts = operands(text, "&&");
      if (conjunction && parts.size() > 1) {
        pending.insert(pending.end(), parts.begin(), parts.end());
      } else if (const auto inner = between(text, "(", ")", ""); conjunction && inner) {
        pending.push_back(*inner);
      } else if (const auto term = conjunction ? read_term(text) : std::nullopt) {
        terms_.push_back(*term);
      } else {
        exact_ = false;
      }
    }
  }
}

std::optional<DeviceSelector::Term> DeviceSelector::read_term(std::string_view text) {
  for (const std::string_view sign : {"==", "!="}) {
    auto sides = operands(text, sign);
    if (sides.size() != 2) continue;
    if (literal(sides[0])) std::swap(sides[0], sides[1]);
    const auto name = sides[0] == "device.driver" ? std::string() : attribute(sides[0]);
    const auto value = literal(sides[1]);
    return name && value ? std::optional(Term{*name, value, sign == "!="}) : std::nullopt;
  }
  if (const auto name = attribute(text)) return Term{*name, "true"};
  if (const auto name = attribute(between(text, "has(", ")", "").value_or(""))) return Term{*name};
  if (const auto sides = operands(text, "indevice."); sides.size() == 2) {
    const auto name = attribute("device." + std::string(sides[1]) + "[" + std::string(sides[0]) + "]");
    if (name) return Term{*name};
  }
  return std::nullopt;
}

bool DeviceSelector::admits(const Device& device) const {
  return std::ranges::all_of(terms_, [&](const Term& term) {
    if (term.attribute.empty()) return (device.driver == term.value) != term.negated;
    const auto found = device.attributes.find(term.attribute);
    return found != device.attributes.end() && (!term.value || (found->second == term.value) != term.negated);
  });
}

}  // namespace fabricgate::cluster::kubernetes
