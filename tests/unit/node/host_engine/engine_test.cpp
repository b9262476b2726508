#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "cluster.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
using namespace fabricgate::testing;

namespace {

constexpr const char* message_provider = "tcp";
constexpr const char* datagram_provider = "tcp;ofi_rxm";

// Set before any test loads libfabric, so every test also shows that an inherited filter does no harm.
const int inherited_filter = setenv("FI_PROVIDER", "udp", 1);

void require_right_sums(const std::vector<RankRecord>& records, const std::vector<std::uint64_t>& sizes) {
  for (const RankRecord& record : records) {
    REQUIRE(record.error_message.empty());
    std::vector<std::uint64_t> measured;
    for (const Measurement& measurement : record.measurements) {
      CAPTURE(measurement.bytes);
      measured.push_back(measurement.bytes);
      CHECK(measurement.out_of_place.wrong == 0);
      CHECK(measurement.in_place.wrong == 0);
      CHECK(measurement.out_of_place.time_us > 0);
      CHECK(measurement.in_place.time_us > 0);
    }
    CHECK(measured == sizes);
  }
}

// A published address is a sockaddr_in, in hexadecimal.
sockaddr_in decode_address(const std::string& text) {
  sockaddr_in address{};
  auto* bytes = reinterpret_cast<unsigned char*>(&address);
  for (std::size_t index = 0; index < sizeof address; ++index) {
    bytes[index] = static_cast<unsigned char>(std::stoi(text.substr(2 * index, 2), nullptr, 16));
  }
  return address;
}

int call_and_say(const sockaddr_in& address, const std::string& words) {
  const int caller = socket(AF_INET, SOCK_STREAM, 0);
  const bool said = connect(caller, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                    write(caller, words.data(), words.size()) == std::ssize(words);
  if (!said) throw Error("test.no-call", "the stray caller did not get through");
  return caller;
}

}  // namespace

TEST_CASE("any number of ranks and NICs sums every size") {
  const std::string provider = GENERATE(message_provider, datagram_provider);
  const auto [ranks, nics] = GENERATE(table<int, std::size_t>({{1, 1}, {2, 1}, {3, 2}, {7, 1}}));
  CAPTURE(provider, ranks, nics);
  Cluster cluster(ranks, provider, 4, 8 << 20);
  for (RankSpec& spec : cluster.specs) {
    spec.sweep.factor = 11;
    spec.nics.resize(nics, Nic(spec.nics.front()));
  }
  require_right_sums(cluster.run(), {4, 44, 484, 5324, 58564, 644204, 7086244});
}

TEST_CASE("every collective is right on any number of ranks, NICs and lanes") {
  const std::string provider = GENERATE(message_provider, datagram_provider);
  const Collective collective = *find_collective(GENERATE(from_range(runnable_collectives())));
  const auto [ranks, nics, lanes] = GENERATE(table<int, std::size_t, int>({{1, 1, 1}, {2, 1, 3}, {3, 2, 2}}));
  CAPTURE(provider, name_of(collective), ranks, nics, lanes);
  Cluster cluster(ranks, provider, 100, 4000000);
  for (RankSpec& spec : cluster.specs) {
    spec.sweep.factor = 200;
    spec.nics.resize(nics, Nic(spec.nics.front()));
    spec.collective = collective;
    spec.lanes = lanes;
  }
  const auto records = cluster.run();
  const auto rounded = [&](std::uint64_t bytes) {
    return buffers_for(collective, bytes, cluster.specs[0].ranks).bytes();
  };
  require_right_sums(records, {rounded(100), rounded(20000), rounded(4000000)});
  CHECK(records[0].identity.collective == collective);
  CHECK(records[0].reports.back().effort->lanes == lanes);
}

TEST_CASE("an all-to-all across the rails times every path between hosts, and none within one") {
  Cluster cluster(3, GENERATE(message_provider, datagram_provider), 4800, 4800);
  for (RankSpec& spec : cluster.specs) {
    spec.nics.resize(2, Nic(spec.nics.front()));
    spec.collective = Collective::alltoall;
    spec.cross_rail = true;
    // Ranks 0 and 1 share a host.
    spec.local_ranks = spec.rank < 2 ? 2 : 1;
    spec.local_rank = spec.rank % 2;
  }
  const auto records = cluster.run();
  require_right_sums(records, {4800});
  CHECK(records[1].reports.front().paths.empty());
  const std::vector<PathSpeeds>& paths = records[2].reports.front().paths;
  REQUIRE(paths.size() == 4);
  for (const PathSpeeds& row : paths) CHECK((row.gbs.at(0) > 0 && !row.gbs.at(1) && !row.gbs.at(2)));
}

TEST_CASE("a NIC is found by its IPv6 address, however that is spelt") {
  std::ostringstream addresses;
  addresses << std::ifstream("/proc/net/if_inet6").rdbuf();
  if (addresses.str().find("00000000000000000000000000000001 ") == std::string::npos) {
    WARN("skipped: loopback has no IPv6 address");
    return;
  }
  const std::string provider = GENERATE(message_provider, datagram_provider);
  const auto run_on = [&](const std::string& address) {
    Cluster cluster(2, provider, 1024, 1024);
    for (RankSpec& spec : cluster.specs) spec.nics.front().address = address;
    return cluster.run();
  };
  require_right_sums(run_on("::1"), {1024});
  require_right_sums(run_on("0000:0000:0000:0000:0000:0000:0000:0001"), {1024});
  CHECK(run_on("0000:0000:0000:0000:0000:0000:0000:0002").front().error_id == "host.no-device");
}

TEST_CASE("ranks agree on the work when time is short") {
  Cluster cluster(3, message_provider, 1 << 20, 4 << 20);
  for (RankSpec& spec : cluster.specs) {
    spec.sweep.iterations = 1000;
    spec.sweep.seconds_per_size = 0.005;
  }
  require_right_sums(cluster.run(), {1 << 20, 2 << 20, 4 << 20});
}

TEST_CASE("ranks keep to the shortest message limit among them") {
  Cluster cluster(2, message_provider, 100000, 100000);
  cluster.other_offers["host.message"] = 1000;
  require_right_sums(cluster.run(), {100000});
}

TEST_CASE("each connection is reported with libfabric's own provider and device") {
  Cluster cluster(3, GENERATE(message_provider, datagram_provider), 1024, 1024);
  cluster.specs[0].nics[0].link_layer = "RoCE";
  const RankRecord record = cluster.run()[0];
  CHECK_THAT(record.identity.library, Mentions("libfabric "));
  REQUIRE(record.links.size() == 2);
  CHECK(record.links[0].sends != record.links[1].sends);
  for (const HostLink& link : record.links) {
    CHECK(link.peer == (link.sends ? 1 : 2));
    CHECK(link.provider == "tcp");
    CHECK(link.device == "lo");
    CHECK(link.link_layer == "RoCE");
  }
}

TEST_CASE("the node with the least memory shortens every rank's sweep") {
  Cluster cluster(2, message_provider, 1024, 1 << 20);
  cluster.other_offers["host.memory"] = 5000;
  const auto records = cluster.run();
  require_right_sums(records, {1024, 2048, 4096});
  for (const RankRecord& record : records) CHECK(record.reduced == 4096U);
}

TEST_CASE("a sweep that fits is not called reduced") {
  CHECK_FALSE(Cluster(1, message_provider, 1024, 5000).run()[0].reduced);
}

TEST_CASE("a first size that cannot fit is an error") {
  CHECK(Cluster(1, message_provider, 1ULL << 50U, 1ULL << 50U).run()[0].error_id == "host.no-memory");
}

TEST_CASE("what libfabric does not offer is refused, naming what it does") {
  Cluster cluster(1, message_provider, 1024, 1024);
  RankSpec& spec = cluster.specs[0];
  const auto refused = [&](const std::string& id, const std::string& offered) {
    const RankRecord record = cluster.run()[0];
    CHECK(record.error_id == id);
    CHECK_THAT(record.error_message, Mentions(offered));
    CHECK(record.measurements.empty());
  };
  SECTION("a provider") {
    spec.provider = "pigeon";
    refused("host.no-provider", "tcp");
  }
  SECTION("a NIC") {
    spec.nics[0].name = "absent0";
    refused("host.no-device", "lo (127.0.0.1)");
  }
  SECTION("an address that is not the NIC's") {
    spec.nics[0].address = "127.0.0.9";
    refused("host.no-device", "lo (127.0.0.1)");
  }
  SECTION("InfiniBand without IPoIB") {
    spec.provider = "verbs";
    spec.nics[0] = {.name = "absent0", .link_layer = "IB"};
    refused("host.no-address", "absent0 port 1 has no IP address");
  }
}

TEST_CASE("a rank with another secret is not let in") {
  Cluster cluster(2, GENERATE(message_provider, datagram_provider), 1024, 1024);
  cluster.specs[1].secret.back() = '0';
  for (RankSpec& spec : cluster.specs) spec.hang_seconds = 0.3;
  for (const RankRecord& record : cluster.run()) {
    CHECK((record.error_id == "rank.peer-lost" || record.error_id == "rank.hang"));
    CHECK(record.links.empty());
  }
}

TEST_CASE("stray connections do not break the run") {
  Cluster cluster(2, GENERATE(message_provider, datagram_provider), 1024, 4096);
  sockaddr_in listener{};
  std::vector<int> callers;
  const auto pester = [&](int rank) {
    if (rank != 0) return;
    close(call_and_say(listener, ""));
    for (const char* words : {"", "hi", "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"}) {
      callers.push_back(call_and_say(listener, words));
    }
  };
  cluster.after_lookup = [&](int rank, const std::string& text) {
    if (rank == 0) listener = decode_address(text);
    pester(rank);
  };
  cluster.after_measurement = pester;
  const auto records = cluster.run();
  for (const int caller : callers) close(caller);
  CHECK(ntohl(listener.sin_addr.s_addr) == INADDR_LOOPBACK);
  require_right_sums(records, {1024, 2048, 4096});
}

TEST_CASE("a rank that waits on a frozen peer reports a hang") {
  Cluster cluster(2, GENERATE(message_provider, datagram_provider), 1024, 2048);
  cluster.specs[0].hang_seconds = 1;
  cluster.after_measurement = [&](int rank) {
    if (rank == 0) return;
    cluster.wait_until_ended(1);
    cluster.stop();
  };
  const RankRecord collector = cluster.run()[0];
  CHECK(collector.error_id == "rank.hang");
  CHECK_THAT(collector.error_message, Mentions("rank 1 on lo"));
}

TEST_CASE("the others see a peer go away, on every lane") {
  Cluster cluster(3, message_provider, 1024, 2048);
  for (RankSpec& spec : cluster.specs) spec.nics.push_back(spec.nics.front());
  cluster.after_measurement = [](int rank) {
    if (rank == 1) throw Error("test.died", "rank 1 died");
  };
  const auto records = cluster.run();
  CHECK(records[0].error_id == "rank.peer-lost");
  CHECK(records[2].error_id == "rank.peer-lost");
}

TEST_CASE("a waiting rank obeys a stop") {
  Cluster cluster(2, GENERATE(message_provider, datagram_provider), 1024, 2048);
  cluster.after_measurement = [&](int rank) {
    if (rank == 0) return;
    cluster.stop();
    cluster.wait_until_ended(1);
  };
  for (const RankRecord& record : cluster.run()) CHECK(record.error_id == "rank.stopped");
}
