// Prepares a search: from the fleet's facts to a journal with no readings.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// The fleet's nodes with their facts, or with the reason why they have none. `only` limits them, unless it is empty.
std::vector<Subject> gather_subjects(const plan::Request& request, RunContext& context,
                                     const std::set<std::string>& only = {});

// Makes each NVLink clique a leaf. Throws Error "input.topology" if a node is in none.
Layout layout_of_domains(const plan::Request& request, const NodeGroup& node_group);

// Sets the journal's testbed and layout from its node group.
void set_up_testbed(const std::optional<Layout>& layout, Journal& journal);

// Throws Error "input.option" if most nodes lack a NIC that --nics names, since the name was probably mistyped.
void refuse_unknown_nics(const NodeGroup& node_group);

}  // namespace fabricgate::workflow
