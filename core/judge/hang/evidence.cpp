#include "judge/hang/evidence.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::judge {

// One operation is "nccl:_all_gather_base" in a dump, "_ALLGATHER_BASE" in the watchdog's line and "AllGather" in RAS.
void name_call(Call& call, std::string_view name, const std::string& size) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> spaced{{{"allreduce", "all_reduce"},
                                                                                 {"allgather", "all_gather"},
                                                                                 {"alltoall", "all_to_all"},
                                                                                 {"reducescatter", "reduce_scatter"}}};
  constexpr std::size_t longest_name = 64;
  name = name.substr(name.find(':') + 1);
  std::string plain = lower(name.substr(0, std::min(name.find(' '), longest_name)));
  // Only the forms that gather or scatter one whole tensor need equal parts.
  const bool whole_tensor = plain.starts_with('_') && plain.ends_with("_base");
  if (plain.starts_with('_')) plain.erase(0, 1);
  if (plain.ends_with("_base")) plain.erase(plain.rfind('_'));
  for (const auto& [joined, apart] : spaced) {
    if (plain.starts_with(joined)) plain.replace(0, joined.size(), apart);
  }
  if (plain == "all_reduce_barrier") plain = "barrier";
  if (whole_tensor || plain == "all_reduce" || plain == "broadcast" || plain == "reduce") call.size = size;
  call.operation = std::move(plain);
}

}  // namespace fabricgate::judge
