#include "nccl/rings.hpp"

#include <algorithm>
#include <map>

namespace standin {
namespace {

// NCCL's graph search treats all paths that do not cross the CPU as equally good.
Distance class_of(Distance distance) {
  return distance == Distance::pxb ? Distance::pix : distance == Distance::c2c ? Distance::phb : distance;
}

}  // namespace

std::vector<std::size_t> nics_in_use(const std::vector<Member>& members, const std::vector<int>& node) {
  const Member& first = members[node.front()];
  std::vector<Distance> nearest(first.nics, Distance::sys);
  for (std::size_t nic = 0; nic < nearest.size(); ++nic) {
    for (const int rank : node) nearest[nic] = std::min(nearest[nic], class_of(members[rank].distance_to(nic)));
  }
  const Distance best = std::ranges::min(nearest);
  std::vector<std::size_t> nics;
  for (std::size_t nic = 0; nic < nearest.size(); ++nic) {
    if (nearest[nic] == best) nics.push_back(nic);
  }
  // Without NVLink, one ring through several GPUs fills their PCIe links.
  if (!first.has_nvlink && node.size() > 1) nics.resize(1);
  return nics;
}

std::size_t own_nic(const std::vector<Member>& members, const std::vector<int>& node, int rank) {
  const Member& member = members[rank];
  std::map<Distance, std::vector<std::size_t>> by_distance;
  for (std::size_t nic = 0; nic < member.nics; ++nic) by_distance[class_of(member.distance_to(nic))].push_back(nic);
  const std::vector<std::size_t>& nearest = by_distance.begin()->second;
  return nearest[(std::ranges::find(node, rank) - node.begin()) % nearest.size()];
}

// The ring enters and leaves through the two GPUs nearest to the NIC. Ties rotate by one GPU for each channel.
NodePath path_through(const std::vector<Member>& members, const std::vector<int>& node, int channel) {
  const auto nics = nics_in_use(members, node);
  NodePath path{.nic = nics[channel % nics.size()], .ranks = node};
  auto& ranks = path.ranks;
  const auto distance = [&](int rank) { return class_of(members[rank].distance_to(path.nic)); };
  std::ranges::rotate(ranks, ranks.begin() + channel % std::ssize(ranks));
  std::ranges::rotate(ranks, std::ranges::min_element(ranks, {}, distance));
  if (ranks.size() > 1) {
    std::iter_swap(ranks.rbegin(), std::ranges::min_element(ranks.rbegin(), ranks.rend() - 1, {}, distance));
  }
  return path;
}

}  // namespace standin
