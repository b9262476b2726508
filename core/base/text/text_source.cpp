#include "base/text/text_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/error.hpp"
#include "base/limit.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline base {
namespace {

constexpr Limit longest_text{std::uint64_t{64} << 30U};
// Real logs compress about 30 to 1. Only repeated filler gets near deflate's limit of about 1,000 to 1.
constexpr std::uint64_t highest_ratio = 500;
constexpr std::uint64_t ratio_counts_from = 64U << 20U;

// ICU's confidence, from 0 to 100, that the bytes are in this encoding.
int confidence_in(std::string_view encoding, std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(bytes.size()), &status);
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, static_cast<std::size_t>(count))) {
    if (ucsdet_getName(match, &status) == encoding) return ucsdet_getConfidence(match, &status);
  }
  return 0;
}

// Released versions read these four encodings, so stored files need them all. ICU's own first choice cannot be used: on
// a short file it confuses Windows-1252 with other legacy encodings.
const char* encoding_of(std::string_view start) {
  // ICU takes milliseconds, which add up over a folder of logs. ASCII needs no decoding.
  if (std::ranges::all_of(start, [](char byte) { return static_cast<signed char>(byte) > 0; })) return "UTF-8";
  constexpr int no_evidence = 10;  // what ICU scores for UTF-16 on arbitrary bytes
  for (const char* wide : {"UTF-16LE", "UTF-16BE"}) {
    if (confidence_in(wide, start.substr(0, 4)) > no_evidence) return wide;
  }
  return confidence_in("UTF-8", start) > 0 ? "UTF-8" : "windows-1252";
}

// Describes a file that is not text, given its first block before and after decoding. Empty for text.
std::string describe_binary(std::string_view bytes, std::string_view text) {
  using namespace std::string_view_literals;
  for (const auto& [magic, name] : {std::pair{"\x28\xb5\x2f\xfd"sv, "zstd"},
                                    {"\xfd\x37zXZ"sv, "xz"},
                                    {"BZh9"sv, "bzip2"},
                                    {"PK\x03\x04"sv, "zip"}}) {
    if (bytes.starts_with(magic)) return std::string("a ") + name + " archive; unpack it first";
  }
  if (bytes.size() > 262 && bytes.substr(256, 6) == "\0ustar"sv) return "a tar archive; unpack it first";

  // Text has under 2% of unusual control characters. NULs do not count: network file systems leave them in logs.
  const auto is_unusual = [](char letter) {
    return letter > 0 && letter < ' ' && !contains("\a\b\t\n\v\f\r\x1b", {&letter, 1});
  };
  const std::string_view sample = text.substr(0, 8192);
  const auto unusual = static_cast<std::size_t>(std::ranges::count_if(sample, is_unusual));
  return unusual * 50 > sample.size() || bytes.starts_with("\177ELF") ? "binary, not text" : "";
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
}

}  // namespace

// Converts a stream to UTF-8. ICU holds back a character that is split between two blocks.
class TextSource::Decoder {
 public:
  explicit Decoder(const std::string& encoding)
      : from_(ucnv_open(encoding.c_str(), &status_)), to_(ucnv_open("UTF-8", &status_)) {}

  // Null if ICU fails.
  std::optional<std::string_view> decode(std::string_view bytes) {
    text_.resize(3 * bytes.size() + 4);  // a byte gives at most 3 bytes, and a held-back character at most 4
    const char* next_byte = bytes.data();
    char* text_end = text_.data();
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &text_end, text_end + text_.size(), &next_byte,
                   next_byte + bytes.size(), pivot_.data(), &pivot_from_, &pivot_to_, pivot_.data() + pivot_.size(),
                   /*reset=*/0, /*flush=*/0, &status_);
    if (U_FAILURE(status_) != 0) return std::nullopt;
    return std::string_view(text_.data(), text_end);
  }

 private:
  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};  // ICU's scratch space
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
  std::string text_;
};

TextSource::TextSource(std::string path, std::size_t block_bytes)
    : path_(std::move(path)), file_(nullptr, gzclose), block_(block_bytes) {
  const int descriptor = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) {
    throw Error("input.unreadable"_id, "cannot read " + path_ + ": " + std::strerror(errno), "Check the path.");
  }
  if (struct stat status{}; fstat(descriptor, &status) == 0)
    longest_text.check(path_, static_cast<std::uint64_t>(status.st_size));
}

TextSource::~TextSource() = default;

std::string_view TextSource::read_block() {
  const int length = gzread(file_.get(), block_.data(), static_cast<unsigned>(block_.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (length <= 0 && status == Z_ERRNO) {
    throw Error("input.unreadable"_id, "cannot read " + path_ + ": " + std::strerror(errno), "Check the path.");
  }
  if (length <= 0 && status != Z_OK) {
    throw Error("input.unreadable"_id,
                "cannot read " + path_ + ": its gzip stream is " + (status == Z_BUF_ERROR ? "cut short" : "damaged"),
                "Get a complete copy of the file.");
  }
  bytes_read_ += static_cast<std::uint64_t>(length);
  longest_text.check(path_, bytes_read_);
  if (gzdirect(file_.get()) == 0 && bytes_read_ > ratio_counts_from) {
    const z_off_t packed = gzoffset(file_.get());
    if (packed > 0 && bytes_read_ / static_cast<std::uint64_t>(packed) > highest_ratio) {
      throw Error("input.limit"_id, path_ + " unpacks past the limit of 500 times its size",
                  "If it really is a log, pipe it in through zcat.");
    }
  }
  return {block_.data(), static_cast<std::size_t>(length)};
}

std::string_view TextSource::next() {
  const bool first = bytes_read_ == 0;
  std::string_view bytes = read_block();
  if (first && bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) {
    is_pickle_ = true;
    binary_kind_ = "a Python pickle, not text";
    return bytes;
  }
  if (first) {
    bytes = without_byte_order_mark(bytes);
    if (const std::string encoding = encoding_of(bytes); encoding != "UTF-8") {
      decoder_ = std::make_unique<Decoder>(encoding);
    }
  }
  const std::optional<std::string_view> text = decoder_ ? decoder_->decode(bytes) : bytes;
  if (!text) throw Error("input.unreadable"_id, "cannot convert " + path_ + " to UTF-8", "Save it as UTF-8.");
  if (!first) return *text;
  binary_kind_ = describe_binary(bytes, *text);
  return without_byte_order_mark(*text);
}

std::optional<std::string> read_text(const std::string& path, std::size_t limit, const char* limit_id) {
  // The encoding is chosen from the first block, so that block is large enough to hold any recipe.
  TextSource source(path, std::min<std::size_t>(limit, 4U << 20U));
  std::string text;
  for (std::string_view block = source.next(); !block.empty(); block = source.next()) {
    if (!source.binary_kind().empty()) return std::nullopt;
    if (text.size() + block.size() > limit) {
      throw Error(limit_id, path + " is longer than the limit of " + std::to_string(limit) + " bytes",
                  "Check that this is the file that you meant.");
    }
    text += block;
  }
  return text;
}

}  // namespace fabricgate::inline base
