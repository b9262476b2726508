// Reads Python's pickles as plain data. It knows only the opcodes for containers and scalars, and runs nothing.
#pragma once

#include <memory_resource>
#include <variant>
#include <vector>

#include "base/limit.hpp"

namespace fabricgate::judge {

class Pickle {
 public:
  static constexpr Limit largest{.most = 64U << 20U, .unit = "bytes of pickle", .memory_share = 32};

  struct Container;
  // None and floats are empty values, and booleans are numbers.
  using Value = std::variant<std::monostate, std::int64_t, std::string_view, Container*>;
  // A list, a tuple, or a dictionary, whose keys and values alternate. A pickle can refer to one container many times,
  // so a walk of the whole tree is not bounded by the pickle's size.
  struct Container {
    std::pmr::vector<Value> items;
    bool is_dictionary = false;
    bool is_closed = false;  // it takes no more items, which rules out a cycle
    int depth = 1;
  };

  // `bytes` must outlive this object. Throws DecodeError, whose message can follow "the file is", or Error past a
  // limit.
  Pickle(std::string_view bytes, const std::string& source);

  const Value& root() const { return root_; }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  Value root_;
};

}  // namespace fabricgate::judge
