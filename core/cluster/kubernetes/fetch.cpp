#include "cluster/kubernetes/fetch.hpp"

#include <fmt/format.h>

#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// A node's object is several times the size of a pod's.
constexpr int nodes_in_a_page = 200;
constexpr int items_in_a_page = 500;

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += std::isalnum(byte) != 0 ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

class Pager {
 public:
  // Behind a proxy such as Rancher's, the server's URL has a path. kubectl before 1.34 drops that path from a raw
  // request, and so reads another cluster. Moving the path into the request works with every version.
  explicit Pager(const Kubectl& kubectl) : kubectl_(kubectl) {
    const Outcome config =
        kubectl.run({{"config", "view", "--minify",
                      R"(--output=jsonpath={.clusters[0].cluster.server}{"\n"}{.clusters[0].name})"}});
    std::vector<std::string> lines = split(config.succeeded() ? config.output : "", "\n");
    lines.resize(2);
    // On EKS, the name is an ARN that ends in "cluster/NAME".
    cluster_name_ = lines[1].substr(lines[1].rfind('/') + 1);
    std::string& server = lines[0];
    while (server.ends_with('/')) server.pop_back();
    const std::size_t path = server.find('/', std::string_view("https://").size());
    if (path == std::string::npos) return;
    root_ = server.substr(path);
    flags_.push_back("--server=" + server.substr(0, path));
  }

  const std::string& cluster_name() const { return cluster_name_; }

  Outcome get(const std::string& path) const {
    Call call{.arguments = flags_, .retries = true};
    call.arguments.insert(call.arguments.end(), {"get", "--raw=" + root_ + path});
    return kubectl_.run(call);
  }

  // Returns the call that failed, if any.
  std::optional<Outcome> list(Listing listing, const std::string& path, const std::string& field_selector,
                              ClusterReader& reader) const {
    // Without `pretty`, a page is one line, which could exceed the limit on a line's length.
    const std::string first =
        fmt::format("{}?pretty=true&limit={}&fieldSelector={}", path,
                    listing == Listing::nodes ? nodes_in_a_page : items_in_a_page, url_encoded(field_selector));
    for (std::string request = first;;) {
      Outcome page = get(request);
      if (!page.succeeded()) return page;
      const std::string token = reader.add(listing, page.output);
      if (token.empty()) return std::nullopt;
      request = first + "&continue=" + url_encoded(token);
    }
  }

 private:
  const Kubectl& kubectl_;
  std::vector<std::string> flags_;
  std::string root_;
  std::string cluster_name_;
};

}  // namespace

Cluster fetch_cluster(const Kubectl& kubectl) {
  const Pager pager(kubectl);
  ClusterReader reader;
  const auto list = [&](Listing listing, const std::string& path, const std::string& field_selector = "") {
    const std::optional<Outcome> failure = pager.list(listing, path, field_selector, reader);
    if (!failure) return;
    // Access to other namespaces is optional. Without that access, a busy node is reported later, by the scheduler.
    if ((listing == Listing::claims || listing == Listing::pods) && is_denied(*failure)) return;
    // An early version of DRA lacks some of its kinds.
    if (path.starts_with("/apis/") && contains(failure->errors, "(NotFound)")) return;
    throw kubectl_error("list " + split(path, "/").back(), *failure);
  };
  list(Listing::nodes, "/api/v1/nodes");
  const Outcome groups = pager.get("/apis");
  if (!groups.succeeded()) throw kubectl_error("list the API groups", groups);
  if (const std::string dra = reader.add_api_groups(groups.output); !dra.empty()) {
    list(Listing::device_classes, "/apis/" + dra + "/deviceclasses");
    list(Listing::slices, "/apis/" + dra + "/resourceslices");
    list(Listing::claims, "/apis/" + dra + "/resourceclaims");
  }
  list(Listing::pods, "/api/v1/pods", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed");
  Cluster cluster = std::move(reader).finish();
  cluster.name = pager.cluster_name();
  return cluster;
}

std::vector<Node> fetch_nodes(const Kubectl& kubectl) {
  ClusterReader reader;
  if (const auto failure = Pager(kubectl).list(Listing::nodes, "/api/v1/nodes", "", reader))
    throw kubectl_error("list nodes", *failure);
  return std::move(reader).finish().nodes;
}

}  // namespace fabricgate::cluster::kubernetes
