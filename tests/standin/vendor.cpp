#include "staging.hpp"

bool standin::is_rocm() {
  return STANDIN_IS_ROCM;
}
