#include "engine/nccl/nccl_engine.hpp"
