// The tickets of an acceptance, in the words of `localize`.
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {

Section describe_tickets(const Localization& search, const Detail& detail) {
  constexpr std::size_t most_tickets_in_terminal = 3;
  constexpr std::size_t most_commands_in_terminal = 4;
  std::vector<Block> blocks = describe_node_tickets(search);
  std::ranges::move(describe_network_tickets(search, detail), std::back_inserter(blocks));
  // The table at the top has already given the terminal each doubt and its next test.
  if (detail.extended) std::ranges::move(describe_doubts(search), std::back_inserter(blocks));
  if (!detail.extended && blocks.size() > most_tickets_in_terminal) {
    const std::string more = "And " + counted(blocks.size() - most_tickets_in_terminal, "more ticket");
    blocks.resize(most_tickets_in_terminal);
    blocks.push_back({.title = more + "; --format html has them all"});
  }
  Lines commands = search.commands;
  if (!detail.extended && commands.size() > most_commands_in_terminal) {
    commands.resize(most_commands_in_terminal - 1);
    commands.push_back("# and " + counted(search.commands.size() - commands.size(), "more command") +
                       "; --format html has them all");
  }
  if (!commands.empty()) blocks.push_back(describe_removal(commands));
  return {"tickets", "Tickets", blocks};
}

}  // namespace fabricgate::report
