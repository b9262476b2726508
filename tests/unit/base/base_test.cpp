#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/pattern_set.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using Names = std::vector<std::string>;

TEST_CASE("sizes are read as nccl-tests reads them") {
  CHECK(parse_size("16G") == std::uint64_t{16} << 30U);
  CHECK(parse_size(" 1.5 MiB") == 1572864U);
  CHECK(parse_size("4096") == 4096U);
  for (const char* bad : {"", "G", "-1", "1.5", "1X", "1e3", "99999999T", "1 2"}) CHECK_FALSE(parse_size(bad));
}

TEST_CASE("durations are read as Go writes them, or as bare seconds") {
  CHECK(parse_seconds("30m0s") == 1800);
  CHECK(parse_seconds("1h30m") == 5400);
  CHECK(parse_seconds("500ms") == 0.5);
  CHECK(parse_seconds("90") == 90);
  for (const char* bad : {"", "s", "1m30", "-5s", "5x", "9999999d"}) CHECK_FALSE(parse_seconds(bad));
}

TEST_CASE("figures keep four digits") {
  CHECK(format_figure(387.04) == "387");
  CHECK(format_figure(0.012345) == "0.01235");
  CHECK(format_figure(12000) == "12000");
  CHECK(format_size(1U << 20U) == "1 MiB");
  CHECK(format_size(4016) == "4016 B");
}

TEST_CASE("host lists expand and fold") {
  CHECK(expand_hosts("gpu[08-10,12],login") == Names{"gpu08", "gpu09", "gpu10", "gpu12", "login"});
  CHECK(expand_hosts("r[1-2]n[1-2]") == Names{"r1n1", "r1n2", "r2n1", "r2n2"});
  CHECK(fold_hosts({"gpu10", "login", "gpu08", "gpu09", "gpu12", "gpu08"}) == "gpu[08-10,12],login");
  CHECK(fold_hosts({"a1", "a3", "a5", "a6", "b"}, 2) == "a[1,3] and 3 more");
  CHECK(fold_numbers({8, 0, 1, 2}) == "0-2,8");
  for (const char* bad : {"", "a,a", "a[1-", "a[]", "a[3-1]", "a]1[", "a[1-999999]"}) {
    CHECK_THROWS_AS(expand_hosts(bad), Error);
  }
}

TEST_CASE("a pattern set finds what each pattern alone finds") {
  const Names patterns{"Using network IB", "NET/* : Using *RoCE", "selected provider is efa", "a*b", "network"};
  PatternSet set;
  for (const std::string& pattern : patterns) set.add(pattern);
  for (const char* line : {"x NCCL INFO Using network IBext", "NET/gIB : Using [0]a:1/RoCE", "RoCE NET/IB : Using ",
                           "Selected Provider is EFA", "", "ab", "networ"}) {
    Names found;
    for (const std::string* pattern : set.find(line)) found.push_back(*pattern);
    for (const std::string& pattern : patterns) CHECK(has(found, pattern) == matches("*" + pattern + "*", line));
  }
  CHECK(set.find("Using network IB").size() == 2);
}
