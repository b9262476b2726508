#include "workflow/sweep/sweep.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

SweepResult swept(const std::vector<std::vector<double>>& figures) {
  SweepResult sweep = workflow::gdr_sweep();
  for (std::size_t index = 0; index < figures.size(); ++index) sweep.values[index].busbw_gbs = figures[index];
  return sweep;
}

}  // namespace

TEST_CASE("a sweep recommends the most restrictive level within noise of the best") {
  SweepResult sweep = swept({{90, 91}, {200, 201}, {380, 382}, {385, 386}, {300, 301}, {900}});
  CHECK(workflow::conclude_sweep(sweep) == Verdict::pass);
  CHECK(sweep.recommended == "PXB");
  sweep.values[2].failures = {"it hung once"};
  workflow::conclude_sweep(sweep);
  CHECK(sweep.recommended == "PHB");
}

TEST_CASE("a sweep says when the level makes no difference, or was not measured") {
  SweepResult alike = swept({{90, 100}, {92, 101}, {95, 104}, {91, 103}, {96, 105}, {3}});
  workflow::conclude_sweep(alike);
  CHECK_FALSE(alike.recommended);
  CHECK_THAT(alike.conclusion, Mentions("no difference"));
  SweepResult noisy = swept({{50, 100}, {50, 101}, {55, 104}, {51, 103}, {56, 105}});
  CHECK(workflow::conclude_sweep(noisy) == Verdict::inconclusive);
  SweepResult once = swept({{90}, {380}, {380}, {380}, {380}});
  CHECK(workflow::conclude_sweep(once) == Verdict::inconclusive);
  SweepResult cut_short = swept({{90}, {380}});
  CHECK(workflow::conclude_sweep(cut_short) == Verdict::inconclusive);
}
