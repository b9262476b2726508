// One collective call, or one group of sends and receives, as the blocks that a rank reads and writes.
#pragma once

#include <string>
#include <vector>

namespace standin {

enum class Call { all_reduce, all_gather, reduce_scatter, group };

template <class Float>
struct Block {
  Float* data = nullptr;
  int peer = 0;  // the rank that the block goes to or comes from, if there is one such rank
};

struct Operation {
  Call call = Call::group;
  std::size_t count = 0;  // the floats in each block
  std::vector<Block<const float>> inputs;
  std::vector<Block<float>> outputs;
};

// As NCCL's log spells it.
inline std::string name_of(Call call) {
  if (call == Call::group) return "SendRecv";
  return call == Call::all_reduce ? "AllReduce" : call == Call::all_gather ? "AllGather" : "ReduceScatter";
}

}  // namespace standin
