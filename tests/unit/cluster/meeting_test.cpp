#include "model/protocol/meeting.hpp"

#include "base/files.hpp"
#include "fabricgate/json.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("a Meeting of each version is decoded with every field intact") {
  const std::string file = GENERATE("1/meeting.json", "2/meeting.json", "2/meeting-hip.json");
  const std::string text = read_file(SOURCE_DIR "/tests/stored/" + file, 4096);
  const Json stored = Json::parse(text).flatten();
  const Json read = to_json(decode<Meeting>(text)).flatten();
  REQUIRE(stored.size() > 10);
  for (const auto& entry : stored.items()) {
    INFO(entry.key());
    CHECK((read.at(entry.key()) == entry.value()));
  }
}
