#include "base/text/yaml_file.hpp"
#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("each published figure has a source, and each derived one is the constraint of its recipe") {
  const Yaml figures = Yaml::load(SOURCE_DIR "/configs/reference/published.yaml", "setup.reference")["figures"];
  const auto busbw = [&](const Yaml& name) { return figures[name.text()]["busbw-gbs"].number(); };
  int recipes = 0;
  for (const auto& [name, figure] : figures.entries()) {
    INFO(name);
    CHECK_FALSE(figure["platform"].text().empty());
    if (figure["origin"].text() == "published") {
      CHECK(figure["source"].text().starts_with("https://"));
      continue;
    }
    ++recipes;
    CHECK(figure["origin"].text() == "derived");
    const config::Recipe recipe = config::read_recipes({SOURCE_DIR "/configs/recipes/" + name + ".yaml"});
    REQUIRE(recipe.checks.size() == 1);
    const double constraint = recipe.constraints.at(recipe.checks[0]->name).value;
    const double basis = figure["of"] ? busbw(figure["of"]) : figure["line-rate-gbps"].number() / 8;
    CHECK(constraint == figure["busbw-gbs"].number());
    CHECK(constraint == Approx(figure["share"].number() * basis).epsilon(0.02));
    CHECK(recipe.fabric.value().value == figure["conditions"]["fabric"].text());
    CHECK(recipe.notes.empty());
    CHECK((recipe.expect.gpus && recipe.expect.gpu_model));
    if (figure["line-rate-gbps"]) CHECK(recipe.expect.network_gbps.value().value == figure["line-rate-gbps"].number());
    CHECK(0.9 * constraint > 0.75 * basis);
    for (const Yaml& healthy : figure["passes"].items()) CHECK(busbw(healthy) >= 0.9 * constraint);
  }
  CHECK(recipes == 9);
}

TEST_CASE("each platform has a source and a count of GPUs, and its names fit no other platform") {
  const Yaml entries = Yaml::load(SOURCE_DIR "/configs/reference/platforms.yaml", "setup.reference")["platforms"];
  for (const Yaml& entry : entries.items()) CHECK(entry["source"]);
  const References references = config::read_references(SOURCE_DIR "/configs/reference");
  REQUIRE(references.platforms.size() == entries.items().size());
  for (const Platform& platform : references.platforms) {
    INFO(platform.name);
    CHECK(platform.expect.gpus);
    for (const std::string& name : platform.matches) CHECK(references.find_platform({.product = name}) == &platform);
  }
}
