// Whose fault the lapses of a soak are.
#pragma once

#include <array>

#include "workflow/localize/nodes/trial.hpp"

namespace fabricgate::workflow::search {

enum class Lapse { none, shallow, deep };  // a deep one failed, or lies too far down to be noise

// A pair's trial, outside any dip of the whole fabric.
struct Bout {
  std::size_t reading = 0;
  std::array<Node, 2> nodes{};
  Lapse lapse = Lapse::none;

  Node partner_of(Node node) const { return nodes[0] == node ? nodes[1] : nodes[0]; }
};

struct Blame {
  bool suspect = false;              // it lapses more than the fleet's noise allows
  bool explains = false;             // and with two good partners, so that its partners are cleared
  std::vector<std::size_t> against;  // the readings that make it faulty; none if its uplink could be the cause
};

// One for each of the field's nodes. `pool_of` gives the same number to nodes that take each other as partners.
std::vector<Blame> blame_lapses(const Field& field, const std::vector<std::size_t>& pool_of,
                                const std::vector<Bout>& bouts);

}  // namespace fabricgate::workflow::search
