// Where a job hung, and which ranks the others wait for.
#pragma once

#include "fabricgate/finding.hpp"

namespace fabricgate::inline model {

enum class HangKind {
  behind,    // some ranks never reached the operation
  missing,   // some ranks left no record, as when a process dies
  mismatch,  // the ranks called different operations, or called them in different orders
  stuck,     // every rank entered the operation, and it did not finish
  unknown,   // too few ranks left a record to tell
};
constexpr std::array<std::string_view, 5> spellings(HangKind) {
  return {"behind", "missing", "mismatch", "stuck", "unknown"};
}
constexpr HangKind if_unknown(HangKind) {
  return HangKind::unknown;
}

struct Hang {
  HangKind kind = HangKind::unknown;
  std::vector<int> ranks;                // the suspects: those that the others wait for
  std::vector<std::string> nodes;        // the suspects' hosts, where they are known
  std::optional<std::string> operation;  // as in "all_reduce"
  std::optional<std::int64_t> sequence;  // the operation's number in its group
  std::optional<std::string> group;      // PyTorch's process group, or NCCL's communicator
  bool confirmed = true;                 // false if the job may only have been between two operations
  std::optional<std::string> command;    // the `localize` command that would test the hosts
  FABRICGATE_FIELDS(kind, ranks, nodes, operation, sequence, group, confirmed, command)
};

}  // namespace fabricgate::inline model
