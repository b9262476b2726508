#include "base/limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/units.hpp"

namespace fabricgate::inline base {
namespace {

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace

std::uint64_t Limit::value() const {
  constexpr std::uint64_t mib = 1U << 20U;
  rlimit memory{};
  if (memory_share == 0 || getrlimit(RLIMIT_AS, &memory) != 0) return most;
  return std::min<std::uint64_t>(most, memory.rlim_cur / memory_share / mib * mib);
}

std::string Limit::text() const {
  constexpr std::string_view bytes = "bytes";
  const std::string amount = unit.starts_with(bytes) ? format_size(value()).append(unit.substr(bytes.size()))
                                                     : with_commas(value()).append(" ").append(unit);
  return "the limit of " + amount +
         (value() == most ? "" : ", which is 1/" + std::to_string(memory_share) + " of `ulimit -v`");
}

void Limit::check(std::string_view input, std::uint64_t amount) const {
  if (amount <= value()) return;
  throw Error(error_id, std::string(input) + " exceeds " + text(),
              amount <= most ? "Raise `ulimit -v`, or give less input at a time."
                             : "Check that this is the input that you meant, or give less at a time.");
}

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(getpagesize());
}

}  // namespace fabricgate::inline base
