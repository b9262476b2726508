#include "model/result.hpp"
#include "support/catch.hpp"

using namespace fabricgate;

TEST_CASE("a result that nothing has decided is inconclusive") {
  Result result;
  result.add({{.id = "some.warning", .severity = Severity::warning}});
  CHECK(result.verdict == Verdict::inconclusive);
}

TEST_CASE("a later pass never clears an earlier verdict") {
  const Verdict first = GENERATE(Verdict::pass, Verdict::inconclusive, Verdict::fail, Verdict::error);
  Result result;
  result.record(first);
  result.record(Verdict::pass);
  result.add(Judgement{.check = {.completed = true}});
  CHECK(result.verdict == first);
}

TEST_CASE("a check passes only if it completed, with its evidence and no error") {
  const auto verdict_of = [](const Judgement& judgement) {
    Result result;
    result.add(judgement);
    return result.verdict;
  };
  CHECK(verdict_of({.check = {.completed = true}}) == Verdict::pass);
  CHECK(verdict_of({}) == Verdict::inconclusive);
  CHECK(verdict_of({.check = {.completed = true}, .lacks_evidence = true}) == Verdict::inconclusive);
  CHECK(verdict_of({.check = {.completed = true}, .findings = {{.id = "some.error"}}}) == Verdict::fail);
}
