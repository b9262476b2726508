// Names the ranks that a hung job waits for.
#pragma once

#include "judge/hang/evidence.hpp"
#include "model/hang.hpp"

namespace fabricgate::judge {

using HostOfRank = std::map<int, std::string>;

struct LocatedHang {
  Hang hang;
  std::string message;
  std::vector<Quote> evidence;
  std::set<std::string> hosts;  // of the ranks that take part in the operation, where they are known
};

// Null if no rank is known to wait for another.
std::optional<LocatedHang> locate_hang(const JobRecord& job, const HostOfRank& hosts);

// The same from the reports of NCCL's RAS. `host_names` gives the names of hosts by their IP addresses.
std::optional<LocatedHang> locate_hang(const std::vector<RasReport>& reports,
                                       const std::map<std::string, std::string>& host_names);

// Sets the suspects and their hosts. Returns them as words, as in "rank 2 on gpu03".
std::string name_suspects(const std::set<int>& ranks, const HostOfRank& hosts, Hang& hang);

}  // namespace fabricgate::judge
