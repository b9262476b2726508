#include "config/recipe/recipe.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("a floor is read in its unit") {
  for (const char* text : {"400", ">= 400", ">=400", "> 400", "400GB/s", ">= 400 GB/s", "3200 Gb/s", "3200Gbps",
                           "3.2 Tb/s", "3200 Gbit/s", "400000 MB/s", " ≥ 400.0 "}) {
    INFO(text);
    CHECK(config::parse_floor(text) == Approx(400));
  }
}

TEST_CASE("a text that is not a floor is refused") {
  for (const char* text :
       {"<= 40", "< 40", "!= 40", "== 40", "0", "-5", "", "fast", "inf", "40 GiB/s", "1,200", "40 gb/s"}) {
    INFO(text);
    CHECK_THROWS_AS(config::parse_floor(text), std::invalid_argument);
  }
}
