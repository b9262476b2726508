"""The build catches a plugin function that is misspelt or has the wrong signature."""
import subprocess

import pytest

from harness import SOURCE

PLUGIN = """#include <fabricgate/plugin.hpp>
namespace {{
using namespace fabricgate;
struct Acme final {{
  static Description describe() {{ return {{.name = "acme", .class_ = "net"}}; }}
  {members}
}};
}}
FABRICGATE_PLUGIN(Acme)
"""
MISSPELT = """
  static Detection detct(const DetectRequest&);
  static Assessment asses(const Evidence&);
  static Audit aduit(const AuditRequest&, const ReadInput&);
  static Samples sample();
"""
WRONG_SIGNATURES = """
  Workload workload(const WorkloadRequest&);
  static Detection examine(const ExamineRequest&);
  static BenchmarkCommand command(const NodeFacts&, int);
"""
# Members that are only named like a call, and signatures that differ from the documented ones but work.
UNUSUAL_BUT_CORRECT = """
  static constexpr int examination = 1;
  static NodeFacts sample() { return {}; }
  static bool access(const Evidence&) { return true; }
  static Detection detection(const DetectRequest&) { return {}; }
  static Detection detect(const NodeFacts&) { return {}; }
  static Detection detect(DetectRequest request) { return detection(request); }
  static Json workload(WorkloadRequest&&) { return Json::object(); }
"""


@pytest.fixture
def source(tmp_path):
    def write(members, then=""):
        (tmp_path / "acme.cpp").write_text(PLUGIN.format(members=members) + then)
        return tmp_path / "acme.cpp"
    return write


def compile_only(path):
    return subprocess.run(["c++", "-std=c++20", "-fsyntax-only", "-I", SOURCE / "core/sdk/include", path],
                          capture_output=True, text=True)


def test_each_mistake_is_one_clear_compile_error(source):
    compiled = compile_only(source(MISSPELT + WRONG_SIGNATURES))
    errors = sorted(line.split("fabricgate: ")[-1] for line in compiled.stderr.splitlines() if " error: " in line)
    assert compiled.returncode != 0 and errors == [
        "`aduit` is never called; did you mean `audit`?",
        "`asses` is never called; did you mean `assess`?",
        "`command` must be declared as `static BenchmarkCommand command(const CommandRequest&)`",
        "`detct` is never called; did you mean `detect`?",
        "`examine` must be declared as `static Examination examine(const ExamineRequest&)`",
        "`sample` is never called; did you mean `samples`?",
        "`workload` must be declared as `static Workload workload(const WorkloadRequest&)`"]


def test_helpers_and_overloads_compile(source):
    both_are_called = "static_assert(detail::has_detect<Acme> && detail::has_workload<Acme>);\n"
    compiled = compile_only(source(UNUSUAL_BUT_CORRECT, both_are_called))
    assert compiled.returncode == 0, compiled.stderr


@pytest.mark.parametrize("members, warning", [
    ("static fabricgate::Assessment\n evaluate(const fabricgate::Evidence& run);",
     "`evaluate` is never called; did you mean `assess`?"),
    ("static Samples fixtures();", "`fixtures` is never called; did you mean `samples`?"),
    ("// static Assessment evaluate(const Evidence&);", None), (UNUSUAL_BUT_CORRECT, None)])
def test_the_cmake_build_warns_of_any_other_name(source, members, warning):
    scan = subprocess.run(["cmake", f"-DFABRICGATE_SCAN_SOURCES={source(members)}", "-P",
                           SOURCE / "cmake/package/fabricgate-plugin.cmake"], capture_output=True, text=True)
    assert scan.returncode == 0 and (warning in scan.stderr if warning else scan.stderr == "")
