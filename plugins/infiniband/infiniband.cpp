#include "fabricgate/plugin.hpp"
#include "fabricgate/verbs.hpp"
#include "fabricgate/verbs_readiness.hpp"
#include "fabricgate/verbs_samples.hpp"
#include "sharp.hpp"

namespace {

using namespace fabricgate;

struct InfiniBand {
  static Description describe() {
    Description description = rdma::verbs_description(rdma::Fabric::infiniband);
    description.name = "infiniband";
    description.class_ = "net";
    description.summary = "InfiniBand";
    description.detection = "compute NICs whose RDMA ports have the InfiniBand link layer";
    description.aliases = {"ib"};
    const std::vector<Resource> resources = rdma::verbs_resources();
    description.resources = {resources.front()};
    description.resources.front().alternatives.assign(resources.begin() + 1, resources.end());
    describe_sharp(description);
    return description;
  }

  static Detection detect(const DetectRequest& request) { return rdma::detect(request, rdma::Fabric::infiniband); }

  static Workload workload(const WorkloadRequest& request) { return rdma::verbs_workload(request); }

  static Assessment assess(const Evidence& evidence) { return assess_sharp(evidence); }

  static Examination examine(const ExamineRequest& request) { return rdma::examine_verbs(request); }

  static Samples samples() { return rdma::verbs_samples({"InfiniBand", "IB"}, {"Ethernet", "RoCE"}); }
};

}  // namespace

FABRICGATE_PLUGIN(InfiniBand)
