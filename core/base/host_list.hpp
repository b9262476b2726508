// Lists of hosts and ranks in Slurm's short form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::inline base {

inline constexpr std::size_t max_hosts = 65536;

// Expands a list such as "gpu[01-03,07],login" into single names, keeping their order. Throws Error "input.nodes" if
// the list is malformed or repeats a name.
std::vector<std::string> expand_hosts(std::string_view list);

// Sorts the names and compresses them into the form that `expand_hosts` reads. After `most` names or ranges, the text
// ends in "and N more".
std::string fold_hosts(std::vector<std::string> hosts, std::size_t most = 8);
// Compresses plain numbers into ranges, as in "0-3,8".
std::string fold_numbers(std::vector<int> numbers, std::size_t most = 8);

// Returns text such as "rank 3" or "ranks 0-7".
std::string name_ranks(const std::vector<int>& ranks);

}  // namespace fabricgate::inline base
