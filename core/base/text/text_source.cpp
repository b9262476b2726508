#include "base/text/text_source.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdint>
#include <cstring>

#include "base/error.hpp"

namespace fabricgate::inline base {
namespace {

constexpr std::size_t block_bytes = 256U << 10U;  // stays in the processor's cache
constexpr std::uint64_t most_unpacked = std::uint64_t{64} << 30U;
// Logs pack about 30 to 1. Deflate's limit, which only filler reaches, is about 1,000 to 1.
constexpr std::uint64_t highest_ratio = 500;
constexpr std::uint64_t ratio_counts_from = 64U << 20U;

// Null unless it is UTF-16, which a byte order mark shows, or the zeros in every other byte of ASCII.
const char* wide_encoding(std::string_view start) {
  if (start.starts_with("\xff\xfe")) return "UTF-16LE";
  if (start.starts_with("\xfe\xff")) return "UTF-16BE";
  constexpr std::size_t sample = 16;
  for (const std::size_t zero : {1U, 0U}) {
    bool fits = start.size() >= sample;
    for (std::size_t index = 0; fits && index < sample; ++index) fits = (start[index] == '\0') == (index % 2 == zero);
    if (fits) return zero == 1 ? "UTF-16LE" : "UTF-16BE";
  }
  return nullptr;
}

}  // namespace

TextSource::TextSource(std::string path) : path_(std::move(path)), block_(block_bytes) {
  const int descriptor = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) file_ = gzdopen(descriptor, "rb");
  if (file_ == nullptr) {
    throw Error("input.unreadable"_id, "cannot read " + path_ + ": " + std::strerror(errno), "Check the path.");
  }
}

TextSource::~TextSource() {
  gzclose(file_);
  if (wide_) iconv_close(converter_);
}

std::string_view TextSource::read_block() {
  const int length = gzread(file_, block_.data(), block_bytes);
  int status = Z_OK;
  gzerror(file_, &status);
  if (length <= 0 && status != Z_OK) {
    const std::string reason = status == Z_ERRNO       ? std::strerror(errno)
                               : status == Z_BUF_ERROR ? "its gzip stream is cut short"
                                                       : "its gzip stream is damaged";
    throw Error("input.unreadable"_id, "cannot read " + path_ + ": " + reason, "Get a whole copy of the file.");
  }
  total_ += static_cast<std::uint64_t>(length);
  if (gzdirect(file_) == 0 && total_ > ratio_counts_from) {
    const z_off_t packed = gzoffset(file_);
    if (total_ > most_unpacked || (packed > 0 && total_ / static_cast<std::uint64_t>(packed) > highest_ratio)) {
      throw Error("input.limit"_id, path_ + " unpacks past the limit of 64 GiB, or of 500 times its size",
                  "If it really is a log, pipe it in through zcat.");
    }
  }
  return {block_.data(), static_cast<std::size_t>(length)};
}

std::string_view TextSource::convert(std::string_view bytes) {
  unconverted_ += bytes;
  converted_.resize(2 * unconverted_.size());
  char* from = unconverted_.data();
  char* to = converted_.data();
  std::size_t left = unconverted_.size();
  std::size_t room = converted_.size();
  // Half a surrogate pair is passed over. A character that the block cuts waits for the next one.
  while (iconv(converter_, &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ && left >= 2) {
    from += 2;
    left -= 2;
  }
  unconverted_.erase(0, unconverted_.size() - left);
  return {converted_.data(), converted_.size() - room};
}

std::string_view TextSource::next() {
  const bool first = total_ == 0;
  std::string_view text = read_block();
  if (const char* encoding = first ? wide_encoding(text) : nullptr) {
    converter_ = iconv_open("UTF-8", encoding);
    wide_ = reinterpret_cast<std::intptr_t>(converter_) != -1;
    if (!wide_)
      throw Error("input.unreadable"_id, path_ + " is UTF-16, which this system cannot convert", "Save it as UTF-8.");
  }
  if (wide_) text = convert(text);
  if (first && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return text;
}

}  // namespace fabricgate::inline base
