#pragma once

#include <iconv.h>

#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace fabricgate::inline base {

// A file or standard input ("-") as blocks of UTF-8, whether it is gzip, UTF-16 or plain.
class TextSource {
 public:
  // Throws Error "input.unreadable", as does `next`, which also throws "input.limit".
  explicit TextSource(std::string path);
  ~TextSource();
  TextSource(const TextSource&) = delete;
  TextSource& operator=(const TextSource&) = delete;

  // Empty at the end. Valid until the next call.
  std::string_view next();

 private:
  std::string_view read_block();
  std::string_view convert(std::string_view bytes);

  std::string path_;
  gzFile_s* file_ = nullptr;
  std::vector<char> block_;
  std::uint64_t total_ = 0;
  bool wide_ = false;
  iconv_t converter_{};
  std::string unconverted_;
  std::string converted_;
};

}  // namespace fabricgate::inline base
