// Works out where each rank of a job waits, and for whom.
#pragma once

#include "judge/hang/evidence.hpp"

namespace fabricgate::judge {

// An operation in which some ranks wait, and how the other ranks of its group stand towards it.
struct Stall {
  std::string group;
  Call call;
  std::vector<int> members;
  bool members_known = false;
  bool certain = false;  // some rank's call is known not to have finished
  std::vector<int> waiting;
  std::vector<int> finished;
  std::vector<int> behind;     // they never reached it, and wait for nobody
  bool behind_on_gpu = false;  // they called it, but their GPUs did not start it
  std::vector<int> elsewhere;  // they wait in another operation
  std::vector<int> missing;    // they have no record
  // The ranks by what they called, as in "all_reduce of 8 Float elements". Set only if they differ.
  std::map<std::string, std::vector<int>> callers;
};

std::vector<Stall> find_stalls(const JobRecord& job);

}  // namespace fabricgate::judge
