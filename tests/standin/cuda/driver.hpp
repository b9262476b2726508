// The state behind the libcuda stand-in.
#pragma once

#include <cuda.h>

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cuda/stream.hpp"

struct CUctx_st {
  int device = 0;
  std::string address;
  bool retained = false;
  std::size_t allocated = 0;
};

namespace standin {

struct Allocation {
  char* bytes = nullptr;
  std::size_t size = 0;
  CUcontext context = nullptr;
};
using Allocations = std::map<std::uintptr_t, Allocation>;

struct Driver {
  std::atomic<bool> started = false;
  std::size_t memory = 0;
  std::vector<CUctx_st> contexts;  // each device's primary context

  std::mutex mutex;  // guards the contexts' fields and the members below
  Allocations on_device;
  Allocations pinned;
  std::map<CUstream, std::shared_ptr<Stream>> streams;
};

Driver& driver();
CUcontext& current_context();

// Returns CUDA_SUCCESS if this thread has a current context, and otherwise the error that the real driver gives.
CUresult check_context();
CUresult queue(CUstream stream, std::function<void()> work);
void drain_streams();

}  // namespace standin
