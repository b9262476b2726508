// Declares the part of NCCL that we use, under NVIDIA's names. None of these calls takes a versioned struct, so the
// declarations work with any NCCL 2.
#pragma once

#include <string>

#include "node/nvidia/cuda.hpp"

namespace fabricgate::node {

FABRICGATE_HANDLE(ncclComm_t);
FABRICGATE_BYTES(ncclUniqueId, 128);

FABRICGATE_ENUM(ncclResult_t);
FABRICGATE_CONSTANT(ncclResult_t, ncclSuccess, 0);
FABRICGATE_CONSTANT(ncclResult_t, ncclRemoteError, 6);
FABRICGATE_CONSTANT(ncclResult_t, ncclInProgress, 7);

FABRICGATE_ENUM(ncclDataType_t);
FABRICGATE_CONSTANT(ncclDataType_t, ncclFloat, 7);

FABRICGATE_ENUM(ncclRedOp_t);
FABRICGATE_CONSTANT(ncclRedOp_t, ncclSum, 0);

FABRICGATE_CALL(ncclGetVersion, ncclResult_t(int* code));
FABRICGATE_CALL(ncclGetUniqueId, ncclResult_t(ncclUniqueId* id));
FABRICGATE_CALL(ncclCommInitRank, ncclResult_t(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank));
FABRICGATE_CALL(ncclAllReduce, ncclResult_t(const void* input, void* output, std::size_t count, ncclDataType_t type,
                                            ncclRedOp_t op, ncclComm_t comm, CUstream stream));
FABRICGATE_CALL(ncclAllGather, ncclResult_t(const void* input, void* output, std::size_t count, ncclDataType_t type,
                                            ncclComm_t comm, CUstream stream));
FABRICGATE_CALL(ncclReduceScatter, ncclResult_t(const void* input, void* output, std::size_t count, ncclDataType_t type,
                                                ncclRedOp_t op, ncclComm_t comm, CUstream stream));
FABRICGATE_CALL(ncclSend, ncclResult_t(const void* input, std::size_t count, ncclDataType_t type, int peer,
                                       ncclComm_t comm, CUstream stream));
FABRICGATE_CALL(ncclRecv, ncclResult_t(void* output, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                                       CUstream stream));
FABRICGATE_CALL(ncclGroupStart, ncclResult_t());
FABRICGATE_CALL(ncclGroupEnd, ncclResult_t());
FABRICGATE_CALL(ncclCommGetAsyncError, ncclResult_t(ncclComm_t comm, ncclResult_t* state));
FABRICGATE_CALL(ncclCommDestroy, ncclResult_t(ncclComm_t comm));
FABRICGATE_CALL(ncclCommAbort, ncclResult_t(ncclComm_t comm));
FABRICGATE_CALL(ncclGetErrorString, const char*(ncclResult_t result));
FABRICGATE_CALL(ncclGetLastError, const char*(ncclComm_t comm));

// Turns ncclGetVersion's 22809 into "2.28.9".
inline std::string nccl_version_text(int code) {
  const int major_unit = code < 10000 ? 1000 : 10000;  // the minor number gained a digit in 2.9
  return std::to_string(code / major_unit) + "." + std::to_string(code % major_unit / 100) + "." +
         std::to_string(code % 100);
}

}  // namespace fabricgate::node
