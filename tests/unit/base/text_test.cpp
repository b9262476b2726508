#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/text/plain_text.hpp"
#include "base/text/text_source.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// Writes the bytes to a scratch file, and reads them back as text.
std::optional<std::string> decoded(std::string_view bytes) {
  const std::string path = std::filesystem::temp_directory_path() / (random_hex(8) + "-text");
  replace_file(path, bytes);
  std::optional<std::string> text = read_text(path, 1U << 20U);
  std::filesystem::remove(path);
  return text;
}

// The text in this machine's byte order.
std::string_view utf16_bytes(std::u16string_view text) {
  return {reinterpret_cast<const char*>(text.data()), 2 * text.size()};
}

}  // namespace

TEST_CASE("every encoding gives the same UTF-8") {
  const std::string text = "name: “CAFÉ” – 5 €\n";
  CHECK(decoded(text) == text);
  CHECK(decoded("\uFEFF" + text) == text);
  CHECK(decoded(utf16_bytes(u"\uFEFFname: “CAFÉ” – 5 €\n")) == text);
  CHECK(decoded(utf16_bytes(u"name: “CAFÉ” – 5 €\n")) == text);
  CHECK(decoded("name: \x93\x43\x41\x46\xc9\x94 \x96 5 \x80\n") == text);
  CHECK(decoded("") == "");
}

TEST_CASE("a character that is split between two blocks is decoded whole") {
  std::u16string wide = u"\uFEFF";  // after this, every block ends in the middle of a surrogate pair
  std::string text;
  for (int count = 0; count < 100000; ++count) {
    wide += u"😀";
    text += "😀";
  }
  const bool same = decoded(utf16_bytes(wide)) == text && decoded("x" + text) == "x" + text;
  CHECK(same);
}

TEST_CASE("a few control characters do not make a file binary") {
  CHECK(decoded("\f\v\n"));
  CHECK(decoded("banner \x03 hello \x03" + std::string(200, '\n')));
  CHECK_FALSE(decoded("\177ELF"));
  CHECK_FALSE(decoded("\x01\x02\x03\x04"));
}

TEST_CASE("an endless file stops at the limit") {
  CHECK_THROWS_AS(read_text("/dev/zero", 1U << 20U), Error);
}

TEST_CASE("plain text has no trace of editors or terminals") {
  CHECK(plain_text("a\r\nb\rc\n") == "a\nb\nc\n");
  CHECK(plain_text("\uFEFFa\u00A0b\u200Bé\f\tc") == "a bé\tc");
  CHECK(plain_text("\x1b[31mred\x1b[0m\n--More--(45%)\r    \r mtx\bu\n--More--end") == "red\n mtu\nend");
  CHECK(plain_text({"a\0b", 3}) == "ab");
}
