// The description of each section of a document. Only describe() and its helpers call these.
#pragma once

#include "report/description/description.hpp"

namespace fabricgate::report {

// Describes only the checks whose indices are in `chosen`. `is_sample` is for `localize`, whose one check holds the
// figures of a single pair.
Section describe_checks(const Result& result, const std::vector<std::size_t>& chosen, bool is_sample,
                        const Detail& detail);
// One row for each check, in the given order. Beyond 40 checks, those with the same name and verdict share a row.
Table check_overview(const Result& result, const std::vector<std::size_t>& order);

// How many paths were timed, how fast they were, and how many of them are bad.
Field describe_paths(const TimedPaths& paths);
// The table of worst_paths(). The check must have at least one bad path.
Block describe_bad_paths(const CheckResult& check);

// The parts of describe_search() that an acceptance shows too.
std::vector<Block> describe_node_tickets(const Localization& search);
std::vector<Block> describe_network_tickets(const Localization& search, const Detail& detail);
std::vector<Block> describe_doubts(const Localization& search);
Block describe_removal(const Lines& commands);

std::string search_headline(const Localization& search);
Section describe_search(const Result& result, const Localization& search, const Detail& detail);
// True if a block from describe_search() already says what this finding says.
bool repeats_search_block(const Finding& finding);

// The groups and bad paths in a few words each, as in "2 groups" and "3 bad paths". Empty if there are none.
Lines network_faults(const Localization& search);
// A ticket for the groups and another for the bad paths, if there are any.
std::vector<Block> describe_network(const Localization& search, const Detail& detail);
// A sentence on how many of the possible pairs were tried.
std::string describe_pairs_tried(const Localization& search);

std::string fleet_headline(const Result& result, const Localization& fleet);
std::vector<Section> describe_fleet(const Result& result, const Localization& fleet, const Detail& detail);
// For the terminal: one entry for all the findings that have the same id and severity.
std::vector<FoldedFinding> fold_fleet_findings(const Result& result, std::vector<Finding> findings);

Section describe_sweep(const SweepResult& sweep, const Detail& detail);
Section describe_audit(const Result& result, const Audit& audit, const Detail& detail);
Section describe_baseline(const Baseline& baseline);

std::string inventory_headline(const Inventory& inventory);
Section describe_inventory(const Inventory& inventory);
Section describe_readiness(const Readiness& readiness);
Section describe_nic_settings(const std::vector<NicSettings>& nics);
// Describes like nodes once, and the others by how they differ. Extended detail adds each node's serial number.
Section describe_hardware(const std::vector<NodeInventory>& nodes, const Detail& detail);
std::string links_headline(const Result& result, const LinkHealth& health);
Section describe_links(const LinkHealth& health);
Section describe_topology(const TopologySummary& topology);

std::string plugin_tests_headline(const std::vector<PluginReport>& reports);
Section describe_plugin_tests(const std::vector<PluginReport>& reports);
Section describe_plugin_list(const std::vector<PluginDeclaration>& plugins);
Section describe_plugin(const PluginDeclaration& plugin);
Section describe_explanations(const Explanations& explanations);
Section describe_workload(const RenderedWorkload& workload);

// As in "1 error, 2 warnings".
std::string count_findings(const Result& result);
// Formats a quoted line with its location, as in "nccl.log:12: Using network IB".
std::string quote_line(const Quote& quote);
// Formats a figure, or returns "-" if the value is not known.
std::string figure_or_dash(std::optional<double> value);
// Joins the items, or returns "nothing" if the list is empty.
std::string list_or_nothing(const Lines& items);

}  // namespace fabricgate::report
