#include "nccl/faults.hpp"

#include <array>
#include <cstdio>

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;

constexpr std::array kinds = {"socket",     "nogdr",       "wrong",         "hang",      "freeze",       "die",
                              "error",      "silent",      "ring",          "init-hang", "no-multicast", "bad-plugin",
                              "wrong-rank", "wrong-place", "no-rail-route", "rail-drop"};
constexpr std::string_view slow_nic = "slow-nic=";
constexpr std::string_view unopened_nic = "unopened-nic=";

void require(bool holds, const char* variable, const std::string& complaint) {
  if (!holds) fail(ncclInvalidUsage, "standin:1", variable + (" " + complaint) + ": " + env(variable));
}

std::string rank_fault(int rank) {
  const auto parts = split(env("STANDIN_FAULT"), ":");
  if (parts.empty()) return {};
  require(parts.size() == 2 && has(kinds, parts[0]) && to_number<int>(parts[1]).has_value(), "STANDIN_FAULT",
          "is not KIND:RANK");
  // The ranks of a collective always share one algorithm.
  return parts[0] == "ring" || to_number<int>(parts[1]) == rank ? parts[0] : "";
}

double asked_rate() {
  if (env("STANDIN_BUSBW").empty()) return 0;
  const double rate = to_number<double>(env("STANDIN_BUSBW")).value_or(0);
  require(rate > 0, "STANDIN_BUSBW", "is not a rate in GB/s");
  return rate;
}

}  // namespace

bool Faults::has(const std::string& kind) const {
  return of_rank == kind || host_has(kind);
}

bool Faults::host_has(const std::string& kind) const {
  return fabricgate::has(of_host, kind);
}

Faults faults_of(int rank) {
  Faults faults{.of_rank = rank_fault(rank), .busbw_gbs = asked_rate()};
  for (const std::string& entry : split(env("STANDIN_HOST_FAULT"), ",")) {
    const auto parts = split(entry, ":");
    const std::string kind = parts.size() == 2 || parts.size() == 3 ? parts[0] : "";
    const auto names = [&](std::string_view prefix) { return kind.starts_with(prefix) && kind != prefix; };
    const bool slows = names(slow_nic) || kind == "slow";
    require(slows || names(unopened_nic) || has(kinds, kind), "STANDIN_HOST_FAULT", "is not KIND:HOST,...");
    require(!slows || faults.busbw_gbs > 0, "STANDIN_HOST_FAULT", "needs STANDIN_BUSBW");
    if (parts[1] != host_name() || (parts.size() == 3 && to_number<int>(parts[2]) != rank)) continue;
    if (names(slow_nic)) {
      faults.slow_nics.push_back(kind.substr(slow_nic.size()));
    } else if (names(unopened_nic)) {
      faults.unopened_nics.push_back(kind.substr(unopened_nic.size()));
    } else {
      faults.of_host.push_back(kind);
    }
  }
  return faults;
}

Faults take_faults(int rank) {
  Faults faults = faults_of(rank);
  const std::string once = env("STANDIN_FAULT_ONCE");
  if (!once.empty() && std::remove(once.c_str()) != 0) faults.of_host.clear();
  return faults;
}

}  // namespace standin
