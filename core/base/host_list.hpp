// Lists of hosts and ranks in Slurm's short form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/limit.hpp"

namespace fabricgate::inline base {

inline constexpr std::size_t max_hosts = 65536;

// Throws Error "input.nodes", naming `input`, if `count` is over `max_hosts`.
void check_host_count(std::string_view input, std::size_t count);

// Expands all the host lists of one input, such as a file. A short range can stand for many names, so the names are
// limited over the whole input.
class HostExpander {
 public:
  explicit HostExpander(const std::string& input);

  // Expands a list such as "gpu[01-03,07],login" into single names, keeping their order. Throws Error "input.nodes" if
  // the list is malformed, repeats a name, or exceeds a limit.
  std::vector<std::string> expand(std::string_view list);

 private:
  void expand_word(std::string_view word, std::vector<std::string>& hosts);

  std::string input_;
  Budget names_;
  Budget name_bytes_;
};

// Expands an input that is one list.
std::vector<std::string> expand_hosts(std::string_view list, const std::string& input = "the node list");

// Sorts the names and compresses them into the form that `expand_hosts` reads. After `most` names or ranges, the text
// ends in "and N more".
std::string fold_hosts(std::vector<std::string> hosts, std::size_t most = 8);
// Compresses plain numbers into ranges, as in "0-3,8".
std::string fold_numbers(std::vector<int> numbers, std::size_t most = 8);

// Returns text such as "rank 3" or "ranks 0-7".
std::string name_ranks(const std::vector<int>& ranks);

}  // namespace fabricgate::inline base
