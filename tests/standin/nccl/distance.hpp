// How far a GPU is from a NIC in the captured tree, and how far GPUDirect may reach.
#pragma once

#include <cstdint>
#include <string>

namespace standin {

// The numbers are those that NCCL 2.28 logs.
enum class Distance : std::uint8_t { loc = 0, c2c = 3, pix = 4, pxb = 5, phb = 8, sys = 9 };

// A device whose position is not in the tree counts as near.
Distance distance_between(const std::string& gpu_address, const std::string& rdma_device);

// From NCCL_NET_GDR_LEVEL.
Distance gdr_level();

// Whether the GPUs are joined to their CPUs by NVLink-C2C, as on Grace.
bool has_c2c();

}  // namespace standin
