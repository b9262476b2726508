// Reads a file of CLI or FRR commands line by line, tracking which switch and which block each line belongs to.
#include <array>

#include "commands.hpp"
#include "transcript.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

// Commands that open a block that this reader skips. In a file with no indentation, only this list shows that the
// previous block has ended.
constexpr auto other_blocks = std::to_array<std::string_view>({"interface *",
                                                               "router *",
                                                               "route-map *",
                                                               "vrf *",
                                                               "line *",
                                                               "vlan *",
                                                               "policy-map *",
                                                               "class-map *",
                                                               "qos *map *",
                                                               "qos *profile *",
                                                               "qos *policy *",
                                                               "*access-list *",
                                                               "bfd",
                                                               "key chain *",
                                                               "mclag domain *",
                                                               "monitor session *",
                                                               "management *",
                                                               "control-plane*",
                                                               "address-family * vrf *",
                                                               "segment-routing",
                                                               "pbr-map *",
                                                               "nexthop-group *"});
constexpr auto no_settings =
    std::to_array<std::string_view>({"configure", "configure terminal", "conf t", "vtysh", "sudo vtysh", "write",
                                     "write memory", "reboot", "show run*"});

template <class Patterns>
bool fits_any(const Patterns& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches(pattern, text); });
}

bool is_understood(Effect effect) {
  return effect != Effect::unknown && effect != Effect::incomplete;
}

// Returns Effect::applied, and fills `call.values`, if the words match the pattern.
Effect match_command(std::string_view pattern, const Words& words, Call& call) {
  call.values.clear();
  std::size_t index = call.negated ? 1 : 0;
  for (; !pattern.empty(); ++index) {
    if (index == words.size())
      return call.negated && pattern == "*" && index > 1 ? Effect::applied : Effect::incomplete;
    const std::string_view wanted = pattern.substr(0, pattern.find(' '));
    pattern.remove_prefix(std::min(wanted.size() + 1, pattern.size()));
    const std::string& word = words[index];
    if (wanted == "*") {
      call.values.push_back(words[index]);
    } else if (word.size() != wanted.size() || !matches(wanted, word)) {
      const bool cut = call.unterminated && index + 1 == words.size() && wanted.starts_with(lower(word));
      return cut ? Effect::incomplete : Effect::unknown;
    }
  }
  call.values.insert(call.values.end(), words.begin() + static_cast<std::ptrdiff_t>(index), words.end());
  return Effect::applied;
}

Effect run_command(const Words& words, bool unterminated, CliSession& session) {
  Call call{.negated = matches("no", words[0]), .unterminated = unterminated};
  Effect outcome = Effect::unknown;
  for (const auto commands : {port_commands(), qos_commands(), profile_commands(), bgp_commands()}) {
    for (const Command& command : commands) {
      if (command.block != Block::none && command.block != session.block) continue;
      Effect effect = match_command(command.pattern, words, call);
      if (effect == Effect::applied) effect = command.apply(call, session);
      if (is_understood(effect)) return effect;
      if (effect == Effect::incomplete) outcome = effect;
    }
  }
  return outcome;
}

// Whether the line looks like a sentence or a log line. A file with more of these than commands is not a configuration.
bool is_prose(const Words& words, std::string_view line) {
  const bool has_small_letters = std::ranges::any_of(line, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  return words.size() >= 5 && has_small_letters && (line[0] < 'a' || line[0] > 'z' || line.ends_with('.'));
}

class CommandReader {
 public:
  CommandReader(const Input& input, Syntax syntax, Budget& budget)
      : input_(input),
        session_{.syntax = syntax, .budget = &budget},
        shown_(show_command_of_file(input.path)),
        by_name_(shown_ != ShowCommand::nothing) {}

  std::optional<ReadResult> read(Fabric& fabric) {
    const std::size_t blank_tail = input_.text.size() - (input_.text.find_last_not_of(" \t\r\n") + 1);
    for (std::string_view rest = input_.text; !rest.empty();) {
      const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
      const std::string_view line = rest.substr(0, end);
      unterminated_ = end == rest.size();
      rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
      is_last_line_ = rest.size() <= blank_tail;
      ++line_number_;
      try {
        read_line(line);
      } catch (const DamagedInput& damage) {
        if (first_damage_.empty())
          first_damage_ = std::string(damage.what()) + " at line " + std::to_string(line_number_);
      }
    }
    finish_switch();
    if (!recognised_ || prose_lines_ > known_lines_ || is_markdown_) return std::nullopt;
    if (!first_damage_.empty()) throw DamagedInput(first_damage_);
    ReadResult reading{.passed_over = passed_over_};
    for (ConfigPart& part : parts_) {
      if (reading.kind.empty() || part.config.command_line) reading.kind = part.style;
      add_part(input_.path, std::move(part), fabric);
    }
    if (reading.kind == "command lines" && session_.syntax == Syntax::enterprise_sonic)
      reading.kind = "Enterprise SONiC";
    return reading;
  }

 private:
  void read_line(std::string_view raw) {
    std::string_view line = trim(raw);
    if (line.empty()) return;
    if (!banner_end_.empty()) {
      if (contains(line, banner_end_)) banner_end_.clear();
      ++passed_over_;
      return;
    }
    is_markdown_ = is_markdown_ || line.starts_with("```");
    std::size_t indent = raw.find_first_not_of(" \t");
    const auto prompt = split_prompt(line);
    if (prompt) {
      read_prompt(*prompt);
      line = prompt->command;
      indent = 0;
      if (line.empty()) return;
    }
    if (const ShowCommand shown = show_command_in(line); shown != ShowCommand::nothing) {
      finish_output();
      shown_ = shown;
      ++known_lines_;
      recognised_ = recognised_ || shown != ShowCommand::other;
      return;
    }
    if (shown_ != ShowCommand::nothing && !begins_configuration(line)) {
      output_.push_back(line);
      return;
    }
    if (by_name_) output_.clear();
    finish_output();
    read_command(line, indent);
  }

  static bool begins_configuration(std::string_view line) {
    return fits_any(std::array{"hostname *", "frr version *", "router bgp *"}, line) ||
           line.starts_with("interface ") || line.starts_with("qos ") || line == "ar enable";
  }

  void read_prompt(const Prompt& prompt) {
    finish_output();
    // The prompt's mode changed after an unknown command, so that command left the current block.
    if (after_unknown_ && prompt.mode != mode_) session_.block = Block::none;
    mode_ = prompt.mode;
    if (is_default_name(prompt.host) || matches(prompt_host_, prompt.host)) return;
    if (!prompt_host_.empty() && !matches(session_.config.name, prompt.host)) finish_switch();
    prompt_host_ = prompt.host;
    if (is_default_name(session_.config.name)) session_.config.name = kept_name(prompt.host);
  }

  void read_command(std::string_view line, std::size_t indent) {
    if (line == "!" && indent <= block_indent_ && session_.block != Block::bgp) session_.block = Block::none;
    if (line == "!" && indent <= peer_indent_) session_.peer.clear();
    if (line[0] == '!' || line[0] == '#' || line.starts_with("//")) return;
    if (unknown_indent_ && indent > *unknown_indent_) {
      ++passed_over_;
      if (session_.block != Block::none) note_unknown_command(line, {input_.path, line_number_}, session_);
      return;
    }
    unknown_indent_.reset();
    after_unknown_ = false;
    Words words = split(line, " \t");
    words.erase(std::ranges::find_if(words, [](const std::string& word) { return word[0] == '#' || word[0] == '!'; }),
                words.end());
    if (words.empty()) return;
    const bool left_block = indented_ && indent <= block_indent_;
    indented_ = indented_ || indent > block_indent_;
    if (peer_indented_ && indent <= peer_indent_) session_.peer.clear();
    peer_indented_ = !session_.peer.empty() && (peer_indented_ || indent > peer_indent_);
    const std::string text = join(words, " ");
    const bool other_family = matches("address-family * vrf *", text);
    const Effect effect = other_family ? Effect::unknown : apply(words, text);
    // The `no` form of a command may be shorter than the full form, so a short `no` command alone does not prove that
    // the file was truncated.
    if (effect == Effect::incomplete && is_last_line_ && (unterminated_ || !matches("no", words[0])))
      throw DamagedInput("is cut short");
    if (is_understood(effect)) {
      ++known_lines_;
      if (effect == Effect::opened) {
        block_indent_ = indent;
        indented_ = false;
      } else if (effect == Effect::opened_peer) {
        peer_indent_ = indent;
        peer_indented_ = false;
      }
      return;
    }
    if (left_block || (!indented_ && fits_any(other_blocks, text) && !matches("vrf forwarding *", text)))
      session_.block = Block::none;
    note_unknown_command(text, {input_.path, line_number_}, session_);
    skip_unknown_line(words, line, indent);
  }

  // Leaves the innermost block.
  void exit_block() {
    if (session_.in_address_family && session_.block == Block::bgp) {
      session_.in_address_family = false;
    } else if (!session_.peer.empty() && session_.block == Block::bgp) {
      session_.peer.clear();
    } else {
      session_.block = Block::none;
    }
  }

  Effect apply(const Words& words, const std::string& text) {
    if (matches("hostname", words[0])) return set_hostname(words);
    if (fits_any(std::array{"exit", "quit", "end"}, text)) {
      exit_block();
      if (matches("end", text)) session_.block = Block::none;
      return Effect::applied;
    }
    return fits_any(no_settings, text) ? Effect::applied : run_command(words, unterminated_, session_);
  }

  Effect set_hostname(const Words& words) {
    if (words.size() == 1) return Effect::incomplete;
    const Words name = split(words[1], "\"");
    if (words.size() != 2 || name.size() != 1 || !is_host_name(name[0])) return Effect::unknown;
    if (!is_default_name(name[0])) {
      const std::string& earlier = session_.config.name;
      if (session_.has_hostname && !is_default_name(earlier) && !matches(earlier, name[0])) finish_switch();
      session_.config.name = kept_name(name[0]);
    }
    session_.has_hostname = true;
    return Effect::applied;
  }

  void skip_unknown_line(const Words& words, std::string_view line, std::size_t indent) {
    ++passed_over_;
    after_unknown_ = true;
    if (indent == 0 && session_.block == Block::none && is_prose(words, line)) ++prose_lines_;
    const bool heading = line.ends_with(':') || line.ends_with('.');
    if (!heading && !matches("description", words[0])) unknown_indent_ = indent;
    // A banner's text runs to its delimiter, and may hold anything.
    if (words.size() == 3 && matches("banner", words[0]) && words[2].size() <= 2) banner_end_ = words[2];
  }

  void finish_output() {
    if (shown_ == ShowCommand::adaptive_routing || shown_ == ShowCommand::doroce) {
      if (const auto state = read_state(shown_, output_)) {
        (shown_ == ShowCommand::doroce ? session_.config.doroce_running : session_.config.ar_running) = state;
        recognised_ = true;
      }
    } else {
      passed_over_ += output_.size();
    }
    output_.clear();
    shown_ = ShowCommand::nothing;
    by_name_ = false;
  }

  void finish_switch() {
    finish_output();
    finish_ports(session_);
    finish_bgp(session_);
    recognised_ = recognised_ || session_.recognised;
    SwitchConfig& config = session_.config;
    const bool configures = !config.tables.empty() || config.ar_saved.has_value();
    if (configures || config.ar_running.has_value() || config.doroce_running.has_value()) {
      ConfigPart part{.style = configures ? "command lines" : "show output"};
      const bool only_routing = !config.command_line && config.tables.contains(Table::bgp);
      if (only_routing) part.style = "FRR";
      part.is_full_config = session_.has_hostname && (config.command_line || only_routing);
      if (part.is_full_config) config.in_full_config = config.tables;
      if (session_.syntax != Syntax::unclear && part.is_full_config && config.command_line)
        config.could_show = {Table::watchdog};
      if (session_.syntax == Syntax::enterprise_sonic && !config.could_show.empty())
        config.could_show.insert({Table::dscp_maps, Table::queue_maps});
      session_.budget->spend(Item::configuration);
      part.config = std::move(config);
      parts_.push_back(std::move(part));
    }
    session_ = {.syntax = session_.syntax, .budget = session_.budget};
  }

  const Input& input_;
  CliSession session_;
  std::vector<ConfigPart> parts_;
  ShowCommand shown_;  // the `show` command whose output is being read
  bool by_name_;       // that command was guessed from the file's name
  std::vector<std::string_view> output_;
  std::string_view prompt_host_;
  std::string_view mode_;
  std::string banner_end_;
  std::string first_damage_;  // thrown at the end, and only if the file proves to be a configuration
  std::size_t block_indent_ = 0;
  std::size_t peer_indent_ = 0;
  std::optional<std::size_t> unknown_indent_;  // lines indented deeper than this belong to an unknown command
  std::uint64_t line_number_ = 0;
  std::uint64_t known_lines_ = 0;
  std::uint64_t prose_lines_ = 0;
  std::uint64_t passed_over_ = 0;
  bool indented_ = false;  // the current block's lines are indented
  bool peer_indented_ = false;
  bool after_unknown_ = false;
  bool unterminated_ = false;
  bool is_last_line_ = false;
  bool recognised_ = false;
  bool is_markdown_ = false;  // a code fence was seen, so the file only quotes commands
};

}  // namespace

std::optional<ReadResult> read_command_lines(const Input& input, Syntax syntax, Fabric& fabric) {
  return CommandReader(input, syntax, fabric.budget).read(fabric);
}

}  // namespace switch_audit
