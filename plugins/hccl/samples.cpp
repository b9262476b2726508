#include "samples.hpp"

namespace fabricgate::hccl {

Samples made_up_samples() {
  NodeFacts server{.host = "npu01", .architecture = "aarch64", .captured = true};
  server.pci = {{.address = "0000:c1:00.0", .vendor = 0x19e5, .device = 0xd802, .class_code = 0x120000},
                {.address = "0000:c2:00.0", .vendor = 0x19e5, .device = 0xd802, .class_code = 0x120000}};
  for (const std::string name : {"davinci0", "davinci1", "davinci_manager", "devmm_svm", "hisi_hdc"})
    server.files["/dev/" + name] = {.writable = true};
  NodeFacts nic_only{.host = "cpu01", .architecture = "aarch64", .captured = true};
  nic_only.pci = {{.address = "0000:7d:00.0", .vendor = 0x19e5, .device = 0xa222, .class_code = 0x020000}};

  const std::string start =
      "+ mpirun -n 8 ./bin/all_reduce_test -b 32M -e 64M -f 2 -d fp32 -o sum -p 8\n"
      "the minbytes is 33554432, maxbytes is 67108864, iters is 20, warmup_iters is 5\n"
      "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"
      "33554432          | 1310.72        | 25.60000             | success\n";
  const std::string last = "67108864          | 2560.00        | 26.21440             | ";
  return {.nodes = {{.name = "a server with two devices", .node = server},
                    {.name = "a server with only a Huawei NIC", .node = nic_only, .found = false}},
          .logs = {{.name = "a whole run", .text = start + last + "success\n", .verdict = "pass"},
                   {.name = "wrong sums", .text = start + last + "failed\n", .verdict = "fail"},
                   {.name = "unchecked sums", .text = start + last + "NULL\n", .verdict = "inconclusive"},
                   {.name = "a run that was cut short", .text = start, .verdict = "inconclusive"}}};
}

}  // namespace fabricgate::hccl
