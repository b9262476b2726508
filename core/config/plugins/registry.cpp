#include "config/plugins/registry.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {

const Plugin& Registry::find(std::string_view name, const std::string& origin) const {
  std::vector<std::string> known;
  for (const Plugin& plugin : plugins) {
    if (plugin.name() == lower(trim(name))) return plugin;
    known.push_back(plugin.name());
  }
  for (const Plugin& plugin : plugins) {
    if (has(plugin.description().aliases, lower(trim(name)))) return plugin;
  }
  if (const Plugin* other = find_other(name); other != nullptr && other->is_auditor()) {
    throw Error("input.fabric"_id, other->name() + " in " + origin + " is a switch auditor, not a fabric",
                "Name a fabric, such as " + other->description().audits.front() + ".");
  } else if (other != nullptr) {
    throw Error("input.fabric"_id, other->name() + " in " + origin + " is a GPU vendor, not a fabric",
                "Give --gpu-vendor " + other->name() + ", and name the network that joins the nodes as the fabric.");
  }
  // The names of plugins that failed to load are unknown. Any of them could be the requested fabric, so list them all.
  std::string skipped;
  std::string remedy = "Name a known fabric, or give the missing plugin's folder with --plugin-dir.";
  for (const Finding& warning : warnings) {
    skipped += "; " + warning.message;
    if (!contains(remedy, warning.remedy)) remedy += " " + warning.remedy;
  }
  throw Error("input.fabric"_id,
              "unknown fabric \"" + std::string(name) + "\" in " + origin + "; the known ones are " +
                  (known.empty() ? "none, since no plugin loaded" : join(known)) + skipped,
              remedy);
}

const Plugin* Registry::find_other(std::string_view name) const {
  for (const std::vector<Plugin>* list : {&auditors, &gpu_plugins}) {
    if (const auto found = std::ranges::find(*list, lower(trim(name)), &Plugin::name); found != list->end())
      return &*found;
  }
  return nullptr;
}

std::vector<Plugin>& Registry::list_for(const Plugin& plugin) {
  return plugin.is_auditor() ? auditors : plugin.description().gpus ? gpu_plugins : plugins;
}

std::vector<Plugin> Registry::all() const {
  std::vector<Plugin> every = plugins;
  every.insert(every.end(), auditors.begin(), auditors.end());
  every.insert(every.end(), gpu_plugins.begin(), gpu_plugins.end());
  std::ranges::sort(every, {}, &Plugin::name);
  return every;
}

GpuVendors Registry::gpu_vendors() const {
  GpuVendors vendors;
  for (const Plugin& plugin : gpu_plugins) {
    const Description& own = plugin.description();
    vendors.known.push_back({.name = own.name, .gpus = *own.gpus, .probes = own.probes, .plugin = &plugin});
  }
  return vendors;
}

Probes Registry::probes(bool thorough) const {
  Probes all;
  for (const Plugin& plugin : plugins) {
    const Probes& own = plugin.description().probes;
    all.files.insert(all.files.end(), own.files.begin(), own.files.end());
    all.env.insert(all.env.end(), own.env.begin(), own.env.end());
    std::ranges::copy_if(own.commands, std::back_inserter(all.commands),
                         [&](const NodeCommand& command) { return thorough || !command.thorough; });
  }
  return all;
}

}  // namespace fabricgate::config
