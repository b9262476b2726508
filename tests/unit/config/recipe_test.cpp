#include "recipe_folder.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

namespace {

std::string performance(const std::string& keys) {
  return "validation: {performance: {" + keys + "}}\n";
}

std::string gate(const std::string& keys) {
  return performance("checks: [nccl-all-reduce-bw-net], constraints: [{name: nccl-all-reduce-bw-net, " + keys + "}]");
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int count = 0; count < times; ++count) all += text;
  return all;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

}  // namespace

TEST_CASE_METHOD(RecipeFolder, "each of AICR's layouts gives the same recipe") {
  const std::string phases = "{performance: {constraints: [{name: nccl-all-reduce-bw-net, value: 330}]}}";
  const std::string criteria = "criteria: {fabric: roce}";
  const std::string block = "fabricgate: {image: ours}";
  for (const std::string& text :
       {"{kind: RecipeResult, " + criteria + ", validation: " + phases + ", " + block + "}",
        "{" + criteria + ", config: " + phases + ", " + block + "}",
        "{kind: RecipeMetadata, spec: {" + criteria + ", validation: " + phases + ", " + block + "}}",
        "{spec: {" + criteria + ", validation: " + phases + "}, " + block + "}",
        "kind: Namespace\n---\n{" + criteria + ", config: " + phases + ", " + block + "}\n---\n"}) {
    INFO(text);
    const config::Recipe recipe = read(text);
    CHECK(recipe.fabric.value().value == "roce");
    CHECK(recipe.checks == std::vector{find_check(net_check)});
    CHECK(recipe.constraints.at(net_check).value == 330);
    CHECK(recipe.image == "ours");
    CHECK(recipe.notes.at(0).id == "recipe.unlisted-check");
  }
}

TEST_CASE_METHOD(RecipeFolder, "a constraint is read in its unit, through merge keys, and twice if it agrees") {
  for (const std::string& text : {gate("value: 3200, unit: Gb/s"), gate("value: 3200 Gbps, unit: Gb/s"),
                                  gate("value: 400}, {name: nccl-all-reduce-bw-net, value: 3200 Gb/s"),
                                  "shared: &a {value: 400}\n" + gate("<<: *a"),
                                  "shared: &a {name: nccl-all-reduce-bw, value: 1}\n" + gate("<<: [*a], value: 400")}) {
    INFO(text);
    const config::Recipe recipe = read(text);
    CHECK(recipe.constraints.at(net_check).value == 400);
    CHECK(recipe.notes.empty());
  }
}

TEST_CASE_METHOD(RecipeFolder, "no typo silently switches off a check") {
  const std::string checks = "{checks: [nccl-all-reduce-bw]}";
  for (const auto& [text, cause] :
       Cases{{"criteria: {}\nvalidaton: {}", "did you mean validation?"},
             {"validation: {preformance: {}}", "did you mean performance?"},
             {"validation: {perf: " + checks + "}", "has no effect here"},
             {"validation: {conformance: " + checks + "}", "has no effect here"},
             {"validation: " + checks, "belongs under validation.performance"},
             {"criteria: {}\nconstraints: [{name: nccl-all-reduce-bw, value: 1}]", "has no effect here"},
             {"criteria: {fabirc: roce}", "did you mean fabric?"},
             {"criteria: {fabric:roce}", "did you mean fabric?"},
             {"criteria:\n  fabric:\n", "needs a value"},
             {"criteria: {}\nfabric: roce", "belongs under criteria"},
             {"criteria: {}\nbsae: parent", "did you mean base?"},
             {"spec: {}\n" + gate("value: 1"), "belongs under spec"},
             {"fabricgate: {}\nspec: {fabricgate: {}}", "twice"},
             {performance("check: []"), "did you mean checks?"},
             {performance("contraints: []"), "did you mean constraints?"},
             {performance("checks: [ncl-all-reduce-bw]"), "did you mean nccl-all-reduce-bw?"},
             {performance("checks: [nccl-bandwidth]"), "unknown check"},
             {performance("constraints: [{name: nccl_all_reduce_bw_net}]"), "did you mean nccl-all-reduce-bw-net?"},
             {gate("value: 400, units: Gb/s"), "did you mean unit?"},
             {gate("value: 400 GB/s, unit: Gb/s"), "contradicts"},
             {gate("value: 1e308 TB/s"), "out of range"},
             {gate("value: != 40"), "is not a floor"},
             {gate("value: 1}, {name: nccl-all-reduce-bw-net, value: 2"), "another floor"},
             {"criteria: {}\n---\n" + gate("value: 1"), "second YAML document"},
             {"criteria:\n  os: 'ubuntu\n" + gate("value: 1"), "never closed"}}) {
    INFO(text);
    CHECK_THAT(refusal(text), Mentions(cause));
  }
  CHECK(read("criteria: {network: roce}").notes.at(0).id == "recipe.unknown-key");
}

TEST_CASE_METHOD(RecipeFolder, "other validators' checks are listed once, and are not run") {
  const config::Recipe recipe = read(R"(validation:
  deployment: {checks: [operator-health]}
  performance:
    checks: [nccl-cre-all-reduce-bw, operator-health]
    constraints: [{name: nccl-benchmark-profile, value: gb200/eks}, {name: inference-ttft, value: "<= 200"}])");
  REQUIRE(recipe.notes.size() == 3);
  CHECK(recipe.notes[0].message.ends_with(": nccl-cre-all-reduce-bw, operator-health"));
  CHECK(recipe.notes[1].message.ends_with(": inference-ttft"));
  CHECK(recipe.notes[2].message.ends_with("not used: nccl-benchmark-profile"));
  CHECK(recipe.gates_nothing);
  CHECK(read("kind: RecipeResult").gates_nothing);
  CHECK_FALSE(read("criteria: {fabric: roce}").gates_nothing);
}

TEST_CASE_METHOD(RecipeFolder, "an overlay inherits, adds, overrides and clears") {
  write("other-name.yml", "metadata: {name: parent}\ncriteria: {fabric: efa}\n" + gate("value: 40"));
  write("broken.yaml", "[");
  write("../mixins/tuned.yaml", "kind: RecipeMixin\nspec: {fabricgate: {env: {A: 1, B: 1}}}");

  const config::Recipe overlay = read("base: parent\nmixins: [tuned]\nfabricgate: {env: {B: 2}}");
  CHECK(overlay.fabric.value().value == "efa");
  CHECK(overlay.env == Env{{"A", "1"}, {"B", "2"}});
  CHECK_THAT(overlay.constraints.at(net_check).origin, Mentions("other-name.yml:3"));
  CHECK(overlay.notes.empty());
  CHECK(read("base: other-name\n" + gate("value: 330")).constraints.at(net_check).value == 330);
  CHECK(read("base: parent\n" + performance("checks: [nccl-all-reduce-bw]")).checks.size() == 2);
  CHECK(read("base: parent\n" + performance("constraints: []")).constraints.empty());
  CHECK(read("base: parent\n" + performance("checks: []")).gates_nothing);
}

TEST_CASE_METHOD(RecipeFolder, "a missing base warns, and a cyclic or ambiguous one is refused") {
  const config::Recipe orphan = read("base: gone\nmixins: [lost]");
  CHECK(orphan.notes.at(0).id == "recipe.base-missing");
  CHECK(orphan.notes.at(1).id == "recipe.mixin-missing");
  CHECK(orphan.gates_nothing);

  write("loop.yaml", "base: recipe");
  write("twin.yaml", "criteria: {}");
  write("twin.yml", "criteria: {}");
  CHECK_THAT(refusal("base: loop"), Mentions("a cycle"));
  CHECK_THAT(refusal("base: twin"), Mentions("could be any of"));
  CHECK_THAT(refusal("criteria: {}\nmixins: [" + repeated("twin.yml, ", 65) + "]"), Mentions("limit of 64"));
}

TEST_CASE_METHOD(RecipeFolder, "a file that is not a recipe, or is past a limit, says why") {
  std::string doubling = "a: &a [x]\n";
  for (int level = 0; level < 30; ++level) {
    doubling += "b" + std::to_string(level) + ": &b [*a, *a]\nc" + std::to_string(level) + ": &a [*b]\n";
  }
  for (const auto& [text, cause] : Cases{{"", "is empty"},
                                         {"# only a comment\n", "is empty"},
                                         {"\177ELF\2\1", "is binary"},
                                         {"kind: Deployment", "a Deployment, not a recipe"},
                                         {"name: x", "it has no criteria"},
                                         {",", "not YAML"},
                                         {"criteria:\n\tfabric: roce", "spaces, not tabs"},
                                         {"value: >= 400", "needs quotes"},
                                         {"```yaml\ncriteria: {}\n```", "Markdown fences"},
                                         {"a: &a [*a]", "inside the value"},
                                         {repeated("#", (1 << 20) + 1), "limit of 1048576 bytes"},
                                         {repeated("- ", 65) + "x", "limit of 64 levels"},
                                         {repeated("[", 1000000), "limit of 64 levels"},
                                         {"[&a x" + repeated(", *a", 1001) + "]", "limit of 1000"},
                                         {doubling, "limit of 4 MiB"}}) {
    INFO(text.substr(0, 60));
    CHECK_THAT(refusal(text), Mentions(cause));
  }
}
