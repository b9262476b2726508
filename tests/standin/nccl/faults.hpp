// What STANDIN_FAULT, STANDIN_HOST_FAULT and STANDIN_BUSBW ask of one rank.
#pragma once

#include <string>
#include <vector>

namespace standin {

struct Faults {
  std::string of_rank;
  std::vector<std::string> of_host;
  std::vector<std::string> slow_nics;
  std::vector<std::string> unopened_nics;
  double busbw_gbs = 0;  // 0: as fast as the machine is

  bool has(const std::string& kind) const;
  bool host_has(const std::string& kind) const;
};

// Throws Failure for an unknown fault, so that a typo cannot make a test pass.
Faults faults_of(int rank);
// The same for a new communicator, which uses up STANDIN_FAULT_ONCE.
Faults take_faults(int rank);

}  // namespace standin
