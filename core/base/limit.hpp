// Limits on the size of input. docs/reference/limits.md lists them all.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/finding_id.hpp"

namespace fabricgate::inline base {

struct Limit {
  std::uint64_t most = 0;
  std::string_view unit = "bytes";  // as in "nodes" or "bytes of names"
  // If this is N, a limit in bytes is lowered to 1/N of `ulimit -v`. This lets a limit be generous for a large cluster,
  // and still refuse in time where memory is short.
  std::uint64_t memory_share = 0;
  const char* error_id = "input.limit"_id;

  std::uint64_t value() const;
  // As in "the limit of 65,536 nodes" or "the limit of 16 MiB".
  std::string text() const;
  // Throws an Error that names `input` and the limit, if `amount` is over the limit.
  void check(std::string_view input, std::uint64_t amount) const;
};

// Applies a limit to the whole of an input that is read in parts.
class Budget {
 public:
  Budget(std::string input, const Limit& limit) : input_(std::move(input)), limit_(limit), most_(limit.value()) {}

  // Throws as Limit::check does, once the amounts add up to more than the limit.
  void spend(std::uint64_t amount) {
    spent_ += amount;
    if (spent_ > most_) limit_.check(input_, spent_);
  }

 private:
  std::string input_;
  Limit limit_;
  std::uint64_t most_;
  std::uint64_t spent_ = 0;
};

// The memory that this process holds. It is the measure for input that is streamed, whose size says little.
std::uint64_t resident_bytes();

}  // namespace fabricgate::inline base
