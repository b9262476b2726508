#include "node/facts/collect.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "fabricgate/interfaces.hpp"
#include "node/facts/libraries.hpp"
#include "support/catch.hpp"

using namespace fabricgate;
namespace fs = std::filesystem;
using Names = std::vector<std::string>;

namespace {

// A captured tree inside a scratch folder, so that tests can also put files just outside the tree.
struct Capture {
  Capture() {
    std::string pattern = fs::temp_directory_path() / "fabricgate-facts-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    scratch = pattern;
    root = scratch / "root";
    fs::create_directories(root / "sys");
  }
  ~Capture() {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  }

  void write(const std::string& path, const std::string& text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  void function(const std::string& folder, const char* vendor, const char* device, const char* class_code) const {
    write(folder + "/vendor", vendor);
    write(folder + "/device", device);
    write(folder + "/class", class_code);
  }

  NodeFacts facts(const Probes& probes = {}) const { return node::collect_facts(root, probes); }

  fs::path scratch;
  fs::path root;
};

}  // namespace

TEST_CASE_METHOD(Capture, "no link leads out of a capture") {
  write("../outside", "the host's");
  write("etc/inside", "the node's");
  fs::create_symlink(scratch / "outside", root / "sys/absolute");
  fs::create_symlink("../../outside", root / "sys/relative");
  fs::create_symlink("loop", root / "sys/loop");
  fs::create_symlink("/etc/inside", root / "sys/rooted");

  const auto files = facts({.files = {"/sys/*", "/../outside"}}).files;
  REQUIRE(files.size() == 1);
  CHECK(files.at("/sys/rooted").content == "the node's");
}

TEST_CASE_METHOD(Capture, "probes read files and recorded commands, and open nothing special") {
  write("commands/tool", "output\n");
  REQUIRE(mkfifo((root / "sys/pipe").c_str(), 0600) == 0);
  const NodeFacts node = facts({.files = {"/sys/pipe"}, .commands = {{"tool", {"tool"}}, {"absent", {"absent"}}}});
  CHECK(node.files.at("/sys/pipe").content.empty());
  CHECK(node.commands == std::map<std::string, std::string>{{"tool", "output\n"}});
}

TEST_CASE_METHOD(Capture, "only compute GPUs count") {
  const std::string bus = "sys/bus/pci/devices/";
  function(bus + "0000:01:00.0", "0x1a03", "0x2000", "0x030000");  // a BMC
  function(bus + "0000:02:00.0", "0x1002", "0x150e", "0x038000");  // an integrated Radeon
  function(bus + "0000:03:00.0", "0x10de", "0x22a3", "0x068000");  // an NVSwitch
  CHECK(facts().gpus.empty());

  write("dev/nvidiactl", "");
  write("dev/nvidia0", "");
  CHECK(facts().gpus == Names{"nvidia0"});
  write("proc/driver/nvidia/gpus/0000:1B:00.0/information", "");
  CHECK(facts().gpus == Names{"0000:1b:00.0"});
  function(bus + "0000:04:00.0", "0x10de", "0x2684", "0x030000");
  CHECK(facts().gpus == Names{"0000:04:00.0"});
  function(bus + "0000:05:00.0", "0x10de", "0x2330", "0x030200");
  function(bus + "0000:06:00.0", "0x1002", "0x74a1", "0x120000");
  CHECK(facts().gpus == Names{"0000:05:00.0"});  // another vendor's GPU counts only through its plugin
}

TEST_CASE_METHOD(Capture, "a function under sys/devices alone has its PCI position and link") {
  const std::string folder = "sys/devices/platform/soc/pci0008:00/0008:00:00.0/0008:01:00.0";
  function(folder, "0x15b3", "0x1021", "0x020000");
  write(folder + "/max_link_speed", "32.0 GT/s PCIe\n");
  write(folder + "/max_link_width", "255\n");
  write(folder + "/numa_node", "-1\n");

  const auto devices = facts().pci;
  REQUIRE(devices.size() == 1);
  CHECK(devices[0].upstream == Names{"pci0008:00", "0008:00:00.0"});
  CHECK(devices[0].max_link_gts == 32.0);
  CHECK_FALSE(devices[0].max_link_width);
  CHECK_FALSE(devices[0].numa_node);
}

TEST_CASE_METHOD(Capture, "a GID is found after any number of unused slots") {
  const std::string port = "sys/class/infiniband/mlx5_0/ports/1/";
  write(port + "link_layer", "Ethernet\n");
  write(port + "rate", "2.5 Gb/sec (1X SDR)\n");
  for (int slot = 0; slot < 1023; ++slot) {
    write(port + "gids/" + std::to_string(slot), "0000:0000:0000:0000:0000:0000:0000:0000\n");
  }
  write(port + "gids/1023", "0000:0000:0000:0000:0000:ffff:0a00:0001\n");
  CHECK_FALSE(facts().ports.at(0).gids);  // a GID table without types counts as unknown

  write(port + "gid_attrs/types/1023", "RoCE v2\n");
  write(port + "gid_attrs/ndevs/1023", "net1\n");
  const RdmaPort read = facts().ports.at(0);
  REQUIRE(read.gids.value().size() == 1);
  CHECK(read.gids->front().index == 1023);
  CHECK(read.interface == "net1");
  CHECK(read.rate_gbps == 2.5);
  CHECK(read.device_node == DeviceNode::not_checked);
}

TEST_CASE_METHOD(Capture, "a node with only IPv6 has a default route too") {
  const std::string any(32, '0');
  const std::string route = any + " 00 " + any + " 00 " + any;
  write("proc/net/ipv6_route", route + " 00000000 00000001 00000000 00200200       lo\n" + route +
                                   " 00000400 00000001 00000000 00000003     eth3\n");
  const auto interfaces = facts().interfaces;
  REQUIRE(interfaces.size() == 1);
  CHECK(interfaces[0].name == "eth3");
  CHECK(interfaces[0].default_route);
}

TEST_CASE("the live system has a name and a loopback interface") {
  const NodeFacts node = node::collect_facts("", {});
  CHECK_FALSE(node.captured);
  CHECK_FALSE(node.host.empty());
  const NetInterface* loopback = find_interface(node, "lo");
  REQUIRE(loopback != nullptr);
  CHECK(loopback->loopback);
  CHECK(loopback->addresses.at(0) == "127.0.0.1");
}

TEST_CASE("the real libraries answer, with or without hardware") {
  const LibraryFacts libfabric = node::query_libfabric();
  CHECK(libfabric.error.empty());
  CHECK(has(libfabric.offers, "tcp/lo"));
  CHECK(node::query_verbs().error.empty());
  const CudaFacts cuda = node::query_gpus(built_in_vendor().gpus.libraries);
  CHECK(cuda.devices.empty() != cuda.error.empty());
}
