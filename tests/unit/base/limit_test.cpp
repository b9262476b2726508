#include <random>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/json_tree.hpp"
#include "base/pieces.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

// Keys are drawn from a few letters, so that some repeat.
std::string random_json(std::mt19937& random, int depth) {
  const std::vector<std::string> scalars{"null", "true", "-3", "18446744073709551615", "1.5e3", R"("a\né")"};
  if (depth == 0 || random() % 4 == 0) return scalars[random() % scalars.size()];
  const bool is_object = random() % 2 == 0;
  std::vector<std::string> items(random() % 5);
  for (std::string& item : items) {
    if (is_object) item = "\"" + std::string(1, static_cast<char>('a' + random() % 4)) + "\":";
    item += random_json(random, depth - 1);
  }
  return is_object ? "{" + join(items) + "}" : "[" + join(items) + "]";
}

}  // namespace

TEST_CASE("a budget allows exactly its limit, over all the parts") {
  Budget budget("the file", {1000, "nodes"});
  budget.spend(999);
  budget.spend(1);
  CHECK_THROWS_WITH(budget.spend(1), "the file exceeds the limit of 1,000 nodes");
}

TEST_CASE("parse_json builds the tree that the library builds") {
  std::mt19937 random(15);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random_json(random, 5);
    REQUIRE(dump(parse_json(text, "the text", {1U << 20U})) == dump(Json::parse(text)));
  }
}

TEST_CASE("parse_json refuses what is malformed or nested too deeply") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(parse_json(nested(64), "the text", {1U << 20U}).is_array());
  for (const std::string& bad : std::vector<std::string>{"", "[1,", "{} {}", "1e999", nested(65)}) {
    CHECK_THROWS_AS(parse_json(bad, "the text", {1U << 20U}), DecodeError);
  }
}

TEST_CASE("take_piece gives the pieces that split gives") {
  std::mt19937 random(15);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 12, ' ');
    for (char& letter : text) letter = "ab ,;\t"[random() % 6];
    std::vector<std::string> pieces;
    for (std::string_view rest = text, piece; !(piece = take_piece(rest, ",;")).empty();) pieces.emplace_back(piece);
    REQUIRE(pieces == split(text, ",;"));
  }
}

TEST_CASE("host lists are limited one by one, and together") {
  CHECK(expand_hosts("r[1-256]n[1-256]").size() == max_hosts);
  CHECK_THROWS_WITH(expand_hosts("r[1-256]n[1-256],login"), "the node list exceeds the limit of 65,536 nodes");
  CHECK_THROWS_AS(expand_hosts("n[0-2147483647]"), Error);
  HostExpander expander("the file");
  for (int list = 0; list < 16; ++list) expander.expand("n[1-65536]");
  CHECK_THROWS_WITH(expander.expand("login"), "the file exceeds the limit of 1,048,576 names");
}
