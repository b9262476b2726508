#include "workflow/accept/links.hpp"

#include <fmt/format.h>

#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow::accept {
namespace {

// If more nodes than this lose a link in one round, a switch is the likelier cause.
constexpr std::size_t most_nodes_by_chance = 2;

const FlapCount& count_flap(const std::string& node, const LinkFlap& flap, std::vector<FlapCount>& counts) {
  auto count =
      std::ranges::find_if(counts, [&](const FlapCount& each) { return each.node == node && each.nic == flap.nic; });
  if (count == counts.end()) count = counts.insert(count, {.node = node, .nic = flap.nic});
  ++count->rounds;
  count->count += flap.count;
  return *count;
}

FaultyNode describe_flapping(const Subject& subject, const FlapCount& flaps) {
  FaultyNode fault{.node = flaps.node, .nic = flaps.nic, .part = NodePart::nic, .intermittent = true};
  const auto nic = std::ranges::find(subject.detection.nics, flaps.nic, &Nic::name);
  if (nic != subject.detection.nics.end() && !nic->pci.empty()) fault.pci = nic->pci;
  write_ticket(
      subject,
      {.summary = fmt::format("lost the link of {} {}", flaps.nic, counted(flaps.count, "time")),
       .lines = {fmt::format("The link went down in {}, while the other nodes' links stayed up.",
                             counted(flaps.rounds, "separate round")),
                 fmt::format("Method: the link's own counter, read after each round of `fabricgate accept` {}.",
                             version())}},
      fault);
  return fault;
}

}  // namespace

void judge_link_flaps(Stage stage, Rig& rig, Ledger& ledger, std::vector<std::size_t>& seen) {
  const std::vector<NicHistory>& nics = rig.journal().nics;
  seen.resize(nics.size());
  std::map<search::Node, std::vector<LinkFlap>> fresh;
  for (search::Node node = 0; node < nics.size(); ++node) {
    for (; nics[node].flaps && seen[node] < nics[node].flaps->size(); ++seen[node]) {
      if (ledger.is_rejected(rig.name(node))) continue;
      // One reset takes down all the ports of a NIC.
      const LinkFlap& flap = (*nics[node].flaps)[seen[node]];
      if (std::ranges::count(fresh[node], flap.nic, &LinkFlap::nic) == 0) fresh[node].push_back(flap);
    }
  }
  for (const auto& [node, flaps] : fresh) {
    const std::string& name = rig.name(node);
    ledger.suspect(stage, {.node = name,
                           .reason = "the link of " + flaps.front().nic + " went down during the stage " +
                                     std::string(name_of(stage)),
                           .next_test = "Check the link, then retest with --from and this result, which adds a soak.",
                           .found_with = {{.needs_soak = true}}});
    for (const LinkFlap& flap : fresh.size() > most_nodes_by_chance ? std::vector<LinkFlap>() : flaps) {
      const FlapCount& count = count_flap(name, flap, ledger.checkpoint().flaps);
      if (count.rounds >= 2) ledger.reject(stage, describe_flapping(rig.subject(node), count));
    }
    if (ledger.is_rejected(name)) rig.drop(node);
  }
}

}  // namespace fabricgate::workflow::accept
