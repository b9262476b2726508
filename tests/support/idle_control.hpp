#pragma once

#include "node/engines/control.hpp"

namespace fabricgate::testing {

// A core that ignores what a rank says, and never stops it.
class IdleControl : public node::Control {
 public:
  void publish(const std::string&, const std::string&) override {}
  std::string lookup(const std::string&) override { return {}; }
  std::uint64_t minimum(const std::string&, std::uint64_t value) override { return value; }
  void announce(const Identity&) override {}
  void reduced(std::uint64_t) override {}
  void connected(const HostLink&) override {}
  void measured(const Measurement&) override {}
  void report(const HostReport&) override {}
  void failed(const std::exception&) override {}
  bool stop_requested() const override { return false; }
};

}  // namespace fabricgate::testing
