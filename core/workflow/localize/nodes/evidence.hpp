// What the pairs so far show about each node. The classes and the next round are both read from it.
#pragma once

#include <algorithm>
#include <span>

#include "workflow/localize/nodes/level.hpp"

namespace fabricgate::workflow::search {

enum class Outcome { passed, slow, broke, unsure };

// A reading, as one of its two nodes saw it.
struct Meeting {
  Node partner = 0;
  std::size_t reading = 0;
  Outcome outcome = Outcome::unsure;
  double gbs = 0;
  bool gross = false;     // a failure that noise does not explain
  bool over_cut = false;  // another pair, of other nodes that have passed, failed over the same unproven gap
  bool on_path = false;   // it was repeated, by this pair or others over the same link, and both nodes pass elsewhere
  bool strike = false;    // a failure that counts against this node

  bool failed() const { return outcome == Outcome::slow || outcome == Outcome::broke; }
};

struct Record {
  std::span<Meeting> meetings;
  std::optional<double> best_gbs;
  std::size_t passes = 0;
  std::size_t failures = 0;
  std::size_t unsure = 0;
  std::size_t strikes = 0;
  std::size_t accusers = 0;  // different partners, known to be good, among the strikes
  std::size_t group = 0;     // in Evidence::groups
  std::size_t stretch = 0;   // passing pairs span every gap between nodes with the same one
  bool clear_pass = false;
  bool promising = false;  // it has passed convincingly, and no less often than it failed with others that have
  bool good = false;       // its passes outweigh its strikes, so a failure with it is its partner's
  Health health = Health::undecided;

  bool has_passed_well() const { return clear_pass || passes >= 2; }
  template <class Test>
  std::size_t count(Test test) const {
    return static_cast<std::size_t>(std::ranges::count_if(meetings, test));
  }
  std::size_t times_met(Node other) const {
    return count([&](const Meeting& meeting) { return meeting.partner == other; });
  }
};

// The nodes of one domain under one leaf.
struct Group {
  std::vector<Node> nodes;      // those present, in order
  std::vector<Node> promising;  // of those
  std::size_t leaf = 0;
  std::size_t domain = 0;
  bool whole_domain = true;  // so there may be switches that nothing has told us of
  bool way_out = false;      // a pair has passed between this leaf and another
  bool failing = false;      // every node fails, with good nodes of other leaves too
};

// With no topology, a node that failed only with partners on one side may just be behind a slow link.
struct OpenSide {
  bool above = false;        // the side that has not been tried
  std::optional<Node> peer;  // a node that may be behind the same link, when none on that side is promising
};

class Evidence {
 public:
  Evidence(const Field& field, const Readings& readings);
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;

  const Group& group_of(Node node) const { return groups[records[node].group]; }
  // Two narrow passes may be those of a partner that is a little slow itself, so it needs a clear one.
  bool accuses(const Meeting& meeting) const {
    return meeting.strike && records[meeting.partner].good && records[meeting.partner].clear_pass;
  }
  // Whether a failure of this pair cannot be an uplink's.
  bool path_is_proven(Node node, Node partner) const;
  std::optional<OpenSide> open_side(Node node) const;

  std::vector<Record> records;
  std::vector<Group> groups;  // by domain, then by leaf
  std::optional<Yardstick> yardstick;
  std::size_t rounds = 0;
  bool all_slow = false;

 private:
  void form_groups(const Field& field);
  void gather(const Field& field, const Readings& readings);
  void add(Node node, const Meeting& meeting);
  void trace_passes();
  void find_cuts();
  void find_promising();
  std::optional<Node> peer_behind_link(Node node, const Meeting& nearest_strike) const;
  void count_strikes(Node node);
  bool is_path(Node node, Node partner) const;
  bool beyond_chance(const Record& record) const;
  bool is_faulty(Node node) const;
  bool one_pass_is_enough(Node node) const;

  std::vector<Meeting> meetings_;
  std::optional<double> floor_gbs_;
};

}  // namespace fabricgate::workflow::search
