#include "config/recipe/expectation.hpp"

#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("a version is matched by its leading numbers, a pattern, or a lower bound") {
  for (const char* wanted : {"580", "580.82", "580.82.7", "580.*", ">= 580", ">=570.124.06", ">= 580.9"}) {
    INFO(wanted);
    CHECK(config::is_version(wanted, "580.82.07"));
  }
  for (const char* wanted : {"58", "570", "580.8", "580.82.07.1", "57*", ">= 580.100", ">= 590"}) {
    INFO(wanted);
    CHECK_FALSE(config::is_version(wanted, "580.82.07"));
  }
  CHECK(config::is_version(">= 28.39.1002", "28.43.1014 (MT_0000000838)"));
}

TEST_CASE("a GPU model is matched by whole words, or by a pattern") {
  CHECK(config::is_gpu_model("h100", "NVIDIA H100 80GB HBM3"));
  CHECK(config::is_gpu_model("A100-SXM4", "NVIDIA A100-SXM4-80GB"));
  CHECK(config::is_gpu_model("*B200*", "NVIDIA GB200"));
  CHECK_FALSE(config::is_gpu_model("B200", "NVIDIA GB200"));
  CHECK_FALSE(config::is_gpu_model("H20", "NVIDIA H200"));
}
