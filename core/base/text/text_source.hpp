// The one place where the bytes of a user's file become text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding_id.hpp"

struct gzFile_s;

namespace fabricgate::inline base {

// Streams a file, or standard input ("-"), as blocks of UTF-8 without the byte order mark. zlib unpacks gzip, and ICU
// decodes UTF-16 and Windows-1252. A UTF-8 file is passed through as it is, so a stray invalid byte may remain.
class TextSource {
 public:
  // The constructor and `next` throw Error "input.unreadable". They throw "input.limit" if the text is too long
  // or gzip unpacks too far. The default block is small enough to stay in the processor's cache.
  explicit TextSource(std::string path, std::size_t block_bytes = 256U << 10U);
  ~TextSource();

  // The next block, which is valid until the next call. Empty at the end of the file.
  std::string_view next();

  // Whether the file starts like one of Python's pickles. `next` then returns its bytes as they are.
  bool is_pickle() const { return is_pickle_; }
  // What the file is if it is not text, as in "a zip archive; unpack it first". Otherwise empty.
  // Set by the first call of `next`.
  const std::string& binary_kind() const { return binary_kind_; }

 private:
  class Decoder;
  std::string_view read_block();

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> block_;
  std::uint64_t bytes_read_ = 0;
  std::unique_ptr<Decoder> decoder_;
  std::string binary_kind_;
  bool is_pickle_ = false;
};

// The whole text of a file, or null if the file is binary. Throws as TextSource does, and also throws an Error with
// the id `limit_id` if the text is longer than `limit` bytes.
std::optional<std::string> read_text(const std::string& path, std::size_t limit,
                                     const char* limit_id = "input.unreadable"_id);

}  // namespace fabricgate::inline base
