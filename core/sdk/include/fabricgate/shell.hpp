#pragma once

#include <cctype>

#include "fabricgate/text.hpp"

namespace fabricgate {

// The text as one shell argument, quoted only if necessary.
inline std::string shell_word(std::string_view text) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || has(std::string_view("-_./:="), letter);
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "\"";
  for (const char letter : text) {
    if (has(std::string_view("\\\"$`"), letter)) word += '\\';
    word += letter;
  }
  return word + "\"";
}

}  // namespace fabricgate
