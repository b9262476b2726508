// What a report says, independent of its format. The text, Markdown and HTML writers only lay this out and escape it.
// No string in a description is escaped yet, and any of them may come from a log or a file.
#pragma once

#include <span>

#include "model/stored/document.hpp"

namespace fabricgate::report {

using Lines = std::vector<std::string>;

// How much detail an output format has room for.
struct Detail {
  bool extended = false;                    // also give the secondary facts that the terminal leaves out
  std::size_t sizes_of_one_check = 36;      // rows in the table of sizes, if the result has one check
  std::size_t sizes_of_several_checks = 8;  // rows in each table of sizes otherwise
  std::size_t lines_of_evidence = 3;        // the limit on log lines, and on later symptoms, under one finding
};

enum class FieldStyle { plain, key, quoted };  // key: worth emphasis; quoted: copied from a log

// A labelled fact. Labels and column titles start with a capital letter, which the text writer turns to lower case.
struct Field {
  std::string label;
  Lines lines;
  FieldStyle style = FieldStyle::plain;
};

struct Column {
  std::string title;
  bool numeric = false;
};

enum class CellStyle {
  plain,
  key,     // worth emphasis
  status,  // a word such as "pass"
  good,    // a figure that passed
  doubt,   // a figure that decides nothing
  alarm,   // a figure that shows a fault
};

struct TableCell {
  std::string text;
  CellStyle style = CellStyle::plain;
};

// A row's figures as fractions of the largest figure in the table, for a format that can draw a bar.
struct Spread {
  double min = 0;
  double median = 0;
  double max = 0;
};

struct TableRow {
  std::vector<TableCell> cells;  // one for each column
  std::string mark;              // as in "gated" or "recommended"
  bool key = false;              // the row that matters most
  Lines notes;
  std::optional<Spread> spread;
};

struct Table {
  std::string caption;
  std::vector<Column> columns;
  std::vector<TableRow> rows;
  std::string omitted;  // says which rows were left out, if any were

  TableRow& add_row(const Lines& cells);
};

// Lets a writer choose a layout. Most kinds exist for the terminal's column widths.
enum class BlockKind {
  plain,
  list,    // the title introduces the lines
  ticket,  // what is known of a faulty, undecided or healthy part of the cluster
  check,
  bad_paths,
  sweep,
  soak,
  run_kinds,
  node_set,
  selected_fabrics,
  detected_fabrics,
  path_matrix,
  nearest_nics,
  recipe_snippet,
  plugin_tests,
  plugin_list,
  listing,
  explanation,
  explanation_list,
  command_line,
  key_facts,
  obstacles,  // what keeps a cluster from being accepted
  criteria,
  untested,
  stages,
  stage_plan,
  node_table,
  history,
  links,
};

// One collective's tests on growing groups of nodes.
struct ScaleCurve {
  std::string name;
  std::map<int, const TestFigures*> tests;  // by the number of nodes
};

// A heading and its content, which is shown in the order of the members. Any member may be empty.
struct Block {
  BlockKind kind = BlockKind::plain;
  std::string status;  // a verdict, or "faulty", "undecided" or "healthy"
  std::string title;
  std::string subtitle;
  Lines lines;
  std::vector<Field> fields;
  Lines verbatim;                           // shown unchanged: commands to copy, or text aligned with spaces
  const CheckResult* chart = nullptr;       // the check to plot, for a format that can draw
  std::vector<ScaleCurve> curves;           // likewise, to plot against the number of nodes
  const Localization* pair_maps = nullptr;  // likewise, the search whose pairs to draw
  Table table;
};

struct Section {
  std::string id;  // the anchor in HTML
  std::string title;
  std::vector<Block> blocks;
};

// One entry for all the findings that differ only in their node or check.
struct FoldedFinding {
  Severity severity = Severity::error;
  std::string id;
  Lines nodes;
  std::optional<std::string> device;
  std::string checks;  // as in "check 1-3"; empty if the result has only one check
  std::string message;
  Lines place_nodes;   // the hosts and switches among Finding::places
  std::string places;  // the same hosts and switches with their devices, as text
  std::vector<Field> details;
  std::size_t count = 0;  // how many findings were folded into this entry
};

enum class ResultKind {
  checks,
  search,
  search_plan,
  sweep,
  audit,
  readiness,
  inventory,
  topology,
  baseline,
  plugin_tests,
  listing,
  cleanup,
  acceptance,
  links,
  preflight,
};

// Everything that a report says about one result. It points into the described document, so it must not outlive that
// document.
struct ResultDescription {
  ResultKind kind = ResultKind::checks;
  Verdict verdict = Verdict::inconclusive;
  bool staged = false;
  std::string outcome;         // the verdict as a word; for an acceptance, its decision or "plan"
  std::string subject;         // the name of the cluster, for an acceptance
  std::string headline;        // the outcome in one line
  std::string reason;          // why the result is not a pass; empty for a pass, or if the headline says why
  std::string meaning;         // what the verdict does not prove
  std::vector<Field> notices;  // what a reader must know before trusting the outcome, such as that the run was staged
  std::vector<Block> summary;  // what belongs on the first screen, with the outcome
  std::vector<Section> sections;
  std::vector<FoldedFinding> findings;
  std::vector<Field> pointers;  // where to read more
};

ResultDescription describe(const Document& document, const Detail& detail);

// Merges the findings that differ only in their node or check, in order of first occurrence. `check_count` is the
// number of checks in the result.
std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, std::size_t check_count,
                                         const Detail& detail);

// The command, versions and settings that are needed to repeat the run.
Section describe_reproduction(const Result& result);
// Says what produced the report, as in "Made by fabricgate 1.0 on login1 at 2026-01-31T09:30:00Z", and quotes the
// command line.
Field describe_origin(const Provenance& provenance);

// The reason for a result's verdict, in one line.
std::string headline(const Result& result);
// The same for `preflight`, short enough for a drain reason.
std::string preflight_headline(const Document& document);
// The command that produced the result, as in "run" or "baseline compare"; "unknown" if the result does not record it.
std::string command_name(const Result& result);
// The indices of the checks, from the worst verdict to the best.
std::vector<std::size_t> worst_first(const Result& result);
// The check's name, after its number if the result has several checks.
std::string check_title(const Result& result, std::size_t index);
// The check's collective, as in "all-to-all".
std::string collective_words(const CheckResult& check);
// The slowest of the check's slow and dead paths: as many as a report shows. Empty if it timed none.
std::span<const PathResult> worst_paths(const CheckResult& check);
// A path's two ends, as in "gpu01 mlx5_0 to gpu02 mlx5_1".
std::string path_ends(const PathResult& path);
// The batch script, or the Kubernetes objects as YAML.
std::string workload_text(const RenderedWorkload& workload);

}  // namespace fabricgate::report
