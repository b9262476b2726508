#include "node/engines/pattern.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "support/catch.hpp"

using fabricgate::node::Pattern;

namespace {

Pattern summed(int rank, int ranks, std::uint64_t round) {
  return {Collective::all_reduce, 1, rank, ranks, round};
}

void add_rank(std::vector<float>& sums, int rank, int ranks, std::uint64_t round) {
  std::vector<float> own(sums.size());
  summed(rank, ranks, round).fill(own);
  std::ranges::transform(sums, own, sums.begin(), std::plus());
}

std::vector<float> sum_of(std::initializer_list<int> added, int ranks, std::size_t count, std::uint64_t round = 0) {
  std::vector<float> sums(count);
  for (const int rank : added) add_rank(sums, rank, ranks, round);
  return sums;
}

}  // namespace

TEST_CASE("sums are exact in any order") {
  const std::size_t count = Pattern::longest_period + 100;
  CHECK(summed(0, 1, 0).count_wrong(sum_of({0}, 1, count)) == 0);
  CHECK(summed(0, 2, 0).count_wrong(sum_of({1, 0}, 2, count)) == 0);
  CHECK(summed(3, 7, 0).count_wrong(sum_of({0, 1, 2, 3, 4, 5, 6}, 7, count)) == 0);
  CHECK(summed(3, 7, 0).count_wrong(sum_of({4, 6, 0, 5, 2, 1, 3}, 7, count)) == 0);
}

TEST_CASE("sums are exact for thousands of ranks") {
  const int ranks = GENERATE(1000, 16384);
  // Building every rank's pattern is too slow. Each rank's values are the previous rank's plus 1, wrapping around.
  const int top = (1 << 24) / ranks;
  std::vector<float> own = sum_of({0}, ranks, 256);
  std::vector<float> sums(own.size());
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank % 997 == 1 || rank == ranks - 1) REQUIRE(own == sum_of({rank}, ranks, own.size()));
    std::ranges::transform(sums, own, sums.begin(), std::plus());
    for (float& value : own) value = static_cast<float>(static_cast<int>(value) % top + 1);
  }
  CHECK(summed(0, ranks, 0).count_wrong(sums) == 0);
}

TEST_CASE("a rank that is missing or counted twice makes every sum wrong") {
  const Pattern pattern = summed(0, 3, 0);
  CHECK(pattern.count_wrong(sum_of({0, 2}, 3, 5000)) == 5000);
  CHECK(pattern.count_wrong(sum_of({0, 1, 1}, 3, 5000)) == 5000);
}

TEST_CASE("misplaced blocks are caught") {
  const std::size_t block = GENERATE(1U, 256U, 65536U, 262144U);
  std::vector<float> sums = sum_of({0, 1}, 2, 2 * block);
  std::swap_ranges(sums.data(), sums.data() + block, sums.data() + block);
  CHECK(summed(0, 2, 0).count_wrong(sums) > 2 * block * 99 / 100);
}

TEST_CASE("an earlier round's sums do not pass") {
  CHECK(summed(0, 2, 1).count_wrong(sum_of({0, 1}, 2, 5000, 0)) > 4950);
}

TEST_CASE("one corrupt value counts once") {
  std::vector<float> sums = sum_of({0, 1}, 2, 5000);
  sums[17] += 1;
  sums[4999] = std::numeric_limits<float>::quiet_NaN();
  CHECK(summed(0, 2, 0).count_wrong(sums) == 2);
}

TEST_CASE("a slice has the values of its place in the whole") {
  const Pattern pattern = summed(0, 1, 0);
  const std::size_t first = Pattern::longest_period - 10;
  const std::vector<float> whole = sum_of({0}, 1, first + 50);
  std::vector<float> slice(50);
  pattern.fill(slice, first);
  CHECK(std::ranges::equal(slice, std::span(whole).subspan(first)));
  CHECK(pattern.count_wrong(slice, first) == 0);
  CHECK(pattern.count_wrong(slice, 0) > 0);
}

TEST_CASE("every collective's result is right only with each block from its rank and in its place") {
  const Collective collective = *find_collective(GENERATE(from_range(runnable_collectives())));
  // A block of whole periods would look the same as the next block.
  const std::size_t block = GENERATE(std::size_t{4}, Pattern::longest_period * 4);
  CAPTURE(name_of(collective), block);
  constexpr int ranks = 3;
  const Buffers buffers = buffers_for(collective, block * ranks * sizeof(float), ranks);
  const auto input_of = [&](int rank, std::size_t from_block = 0) {
    std::vector<float> input(buffers.input);
    Pattern(collective, buffers.count, rank, ranks, 0).fill(input);
    return std::vector(input.data() + from_block * block, input.data() + from_block * block + buffers.count);
  };
  // What rank 1 would hold if it had used the inputs of `senders`, and the blocks that are meant for `receiver`.
  const auto wrong = [&](std::vector<int> senders, std::size_t receiver) {
    const CollectiveTraits& traits = traits_of(collective);
    std::vector<float> output(traits.sums ? buffers.output : 0);
    if (collective == Collective::sendrecv) senders.resize(1);
    for (const int sender : senders) {
      const std::vector<float> part = input_of(sender, traits.splits_input ? receiver : 0);
      if (traits.sums) std::ranges::transform(output, part, output.begin(), std::plus());
      if (!traits.sums) std::ranges::copy(part, std::back_inserter(output));
    }
    return Pattern(collective, buffers.count, 1, ranks, 0).count_wrong(output);
  };
  CHECK(wrong({0, 1, 2}, 1) == 0);
  CHECK(wrong({2, 1, 2}, 1) >= block);
  if (traits_of(collective).splits_output) CHECK(wrong({2, 1, 0}, 1) == 2 * block);
  if (traits_of(collective).splits_input) CHECK(wrong({0, 1, 2}, 2) > buffers.output * 99 / 100);
}
