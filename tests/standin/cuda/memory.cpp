// The driver API's memory and copies.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "cuda/device_memory.hpp"
#include "cuda/driver.hpp"

using namespace standin;

namespace {

char* map(std::size_t bytes, int protection) {
  void* address = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return address == MAP_FAILED ? nullptr : static_cast<char*>(address);
}

char* locate(const Allocations& allocations, std::uintptr_t address, std::size_t bytes) {
  const std::lock_guard lock(driver().mutex);
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  const std::size_t offset = address - start;
  return offset <= allocation.size && bytes <= allocation.size - offset ? allocation.bytes + offset : nullptr;
}

char* on_device(CUdeviceptr address, std::size_t bytes) {
  return locate(driver().on_device, address, bytes);
}

char* pinned(const void* address, std::size_t bytes) {
  return locate(driver().pinned, reinterpret_cast<std::uintptr_t>(address), bytes);
}

CUresult queue_copy(char* to, const char* from, std::size_t bytes, CUstream stream) {
  if (const CUresult refusal = check_context()) return refusal;
  if (to == nullptr || from == nullptr || (to < from + bytes && from < to + bytes)) return CUDA_ERROR_INVALID_VALUE;
  return queue(stream, [=] { std::memcpy(to, from, bytes); });
}

}  // namespace

void* standinDeviceMemory(CUdeviceptr address, std::size_t bytes) {
  return on_device(address, bytes);
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  if (const CUresult refusal = check_context()) return refusal;
  if (free == nullptr || total == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(driver().mutex);
  *total = driver().memory;
  *free = driver().memory - current_context()->allocated;
  return CUDA_SUCCESS;
}

// The caller gets an address in a PROT_NONE mapping, so host access crashes, as it does with a real device address.
CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  if (const CUresult refusal = check_context()) return refusal;
  if (address == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(driver().mutex);
  if (bytes > driver().memory - current_context()->allocated) return CUDA_ERROR_OUT_OF_MEMORY;
  char* const front = map(bytes, PROT_NONE);
  char* const backing = map(bytes, PROT_READ | PROT_WRITE);
  if (front == nullptr || backing == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(front);
  driver().on_device[*address] = {backing, bytes, current_context()};
  current_context()->allocated += bytes;
  return CUDA_SUCCESS;
}

// The PROT_NONE mapping is never unmapped, so that a freed address is never reused.
CUresult cuMemFree_v2(CUdeviceptr address) {
  if (const CUresult refusal = check_context()) return refusal;
  drain_streams();
  const std::lock_guard lock(driver().mutex);
  const auto freed = driver().on_device.extract(address);
  if (freed.empty()) return CUDA_ERROR_INVALID_VALUE;
  freed.mapped().context->allocated -= freed.mapped().size;
  munmap(freed.mapped().bytes, freed.mapped().size);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void** address, std::size_t bytes) {
  if (const CUresult refusal = check_context()) return refusal;
  if (address == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  char* const memory = map(bytes, PROT_READ | PROT_WRITE);
  if (memory == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = memory;
  const std::lock_guard lock(driver().mutex);
  driver().pinned[reinterpret_cast<std::uintptr_t>(memory)] = {memory, bytes, current_context()};
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return queue_copy(on_device(to, bytes), pinned(from, bytes), bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return queue_copy(pinned(to, bytes), on_device(from, bytes), bytes, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return queue_copy(on_device(to, bytes), on_device(from, bytes), bytes, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, std::size_t count, CUstream stream) {
  if (const CUresult refusal = check_context()) return refusal;
  auto* const words = static_cast<unsigned*>(standinDeviceMemory(to, count * sizeof word));
  if (words == nullptr || to % sizeof word != 0) return CUDA_ERROR_INVALID_VALUE;
  return queue(stream, [=] { std::fill_n(words, count, word); });
}
