// The kinds of setting that an unknown command may affect.
#pragma once

#include <compare>
#include <initializer_list>

namespace switch_audit {

enum class Subject { pfc, ecn, maps, watchdog, addresses, bgp, adaptive_routing };

class Subjects {
 public:
  constexpr Subjects() = default;
  constexpr Subjects(std::initializer_list<Subject> subjects) {
    for (const Subject subject : subjects) bits_ |= 1U << static_cast<unsigned>(subject);
  }

  bool empty() const { return bits_ == 0; }
  bool contains(Subject subject) const { return !among({subject}).empty(); }
  void add(Subjects others) { bits_ |= others.bits_; }
  Subjects among(Subjects others) const { return from_bits(bits_ & others.bits_); }
  Subjects without(Subjects others) const { return from_bits(bits_ & ~others.bits_); }
  auto operator<=>(const Subjects&) const = default;

 private:
  static Subjects from_bits(unsigned bits) {
    Subjects subjects;
    subjects.bits_ = bits;
    return subjects;
  }

  unsigned bits_ = 0;
};

}  // namespace switch_audit
