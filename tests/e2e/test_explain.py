"""`explain` has an entry for every id that can be given, and for no other."""
import re
import shutil
import subprocess

import pytest
import yaml

from harness import BUILD, SOURCE, clean_env

ID = r"[a-z][a-z0-9]*\.[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
FILE_ENDINGS = {"conf", "cpp", "css", "csv", "h", "hpp", "html", "js", "json", "log", "md", "so", "txt", "xml", "yaml"}
# Literals that only look like ids: paths in documents, the steps of a rank, and a host's name.
NO_IDS = re.compile(r"(metadata|spec|status|config|probes|sidecars|features|gpus)\..*|"
                    r"basic\.attributes|cel\.expression|device\.driver|"
                    r"counters\.name|diagnoses\.explains|validation\.performance|localhost\.localdomain|"
                    r"host\.(addressed|connected|done|lanes|memory|message)|nccl\.(done|id|room)")
FROM_OLDER_AGENTS = {"setup.no-nccl-engine"}


def code_of(folder):
    files = (path for path in (SOURCE / folder).rglob("*") if path.suffix in (".cpp", ".hpp"))
    return re.sub(r"^\s*//.*", "", "\n".join(path.read_text() for path in files), flags=re.MULTILINE)


def literals(code):
    found = set(re.findall(f'"({ID})"', code))
    return {name for name in found if name.split(".")[1] not in FILE_ENDINGS and not NO_IDS.fullmatch(name)}


def words(text):
    return {word.replace("_", "-") for word in re.findall(r'"([a-z_-]+)"', text)}


def built_ids(core):
    """Those that the core joins from parts, with the parts read from the code too."""
    def spellings(kind):
        return words(re.search(rf"spellings\({kind}\) {{(.*?)}};", core, re.DOTALL)[1])

    kinds = re.findall(r'\.fail\(([^,]*),|}, ("[a-z-]+")\)|kind = ("[a-z-]+")', code_of("core/workflow/plugin_check"))
    parts = {"conformance": words(" ".join(map(" ".join, kinds))),
             "counters": spellings("CounterKind") - {"sent"},
             "localize": spellings("SwitchPlace"),
             "recipe": {f"{role}-missing" for role in re.findall(r'inherit\(\w+, "(\w+)"', core)},
             "input": set(re.findall(r'parse_stored\([^;"]*"(\w+)"', core))}
    joined = set(re.findall(r'(?:\.id = |Error\()"(\w+)\." \+', core))
    assert joined == set(parts) and all(parts.values())
    return {f"{family}.{part}" for family, each in parts.items() for part in each}


def written_in(path):
    return set(yaml.safe_load(path.read_text())["findings"]) if path.exists() else set()


@pytest.fixture
def entries(fabricgate):
    return fabricgate("explain").json["entries"]


def test_every_id_has_an_entry_and_every_entry_an_id(entries):
    core = code_of("core")
    given = literals(core) | built_ids(core) | literals(code_of("plugins"))
    given |= {entry["id"] for entry in yaml.safe_load((SOURCE / "configs/diagnoses.yaml").read_text())["diagnoses"]}
    assert {entry["id"] for entry in entries} == given | FROM_OLDER_AGENTS


def test_an_entry_is_in_the_file_of_the_code_that_gives_it(entries):
    core = code_of("core")
    in_core = written_in(SOURCE / "configs/findings.yaml")
    assert in_core - literals(core) - built_ids(core) == FROM_OLDER_AGENTS
    for path in (SOURCE / "configs/findings").iterdir():
        assert written_in(path) - literals(code_of(f"plugins/{path.stem}")) == set()
    ids = [entry["id"] for entry in entries]
    # A plugin's benchmark that fails, and a log line that says so, are two causes with one id. Google's config
    # checker is in two plugins, each of which must work alone.
    assert {name for name in ids if ids.count(name) > 1} == {
        "benchmark.failed", "google.config-enforced", "google.config-recommended", "google.config-ring"}


def test_every_entry_says_what_it_means_and_what_to_do(entries):
    for entry in entries:
        assert entry["means"].endswith("."), entry
        assert entry["remedy"] or entry["role"] in ("harmless", "success"), entry


def test_the_page_of_findings_is_up_to_date(tmp_path):
    subprocess.run([SOURCE / "scripts/write-findings-page", tmp_path / "page"], check=True,
                   env=clean_env({"FABRICGATE_BUILD": BUILD}))
    assert (tmp_path / "page").read_text() == (SOURCE / "docs/reference/findings.md").read_text(), "run the script"


@pytest.mark.parametrize("name, shown", [
    (" Transport.FALLBACK ", "transport.fallback\n  Sockets carried"),
    ("qos.ecn", "qos.ecn  (plugin switch-audit)\n"),
    ("verbs.retry-exceeded", "matches: Got completion*with error 12,"),
    ("ofi.no-provider", "ofi.no-provider  (plugin efa)\n  From a log: aws-ofi-nccl did not start."),
])
def test_an_id_gets_its_one_entry(fabricgate, name, shown):
    run = fabricgate("explain", name, text=True)
    assert run.code == 0 and shown in run.stdout and run.stdout.count("\n  Next: ") == 1


@pytest.mark.parametrize("prefix", ["pcie", "PCIe.", "pcie.*"])
def test_a_prefix_lists(fabricgate, prefix):
    listed = [line.split()[0] for line in fabricgate("explain", prefix, text=True).stdout.splitlines()]
    assert listed == ["pcie.acs", "pcie.iommu", "pcie.link", "pcie.narrowed", "pcie.slot", "pcie.vf-far"]


@pytest.mark.parametrize("name, hint", [("transprt.falback", "; did you mean transport.fallback?"), ("zzzzzzzz", "")])
def test_an_unknown_id_is_refused(fabricgate, name, hint):
    run = fabricgate("explain", name)
    assert run.code == 4 and run.finding("input.option")["message"] == f'unknown finding "{name}"{hint}'


def test_a_report_with_an_error_points_at_explain(fabricgate):
    def report(log):
        return fabricgate("analyze", SOURCE / "configs/examples" / log, "--fabric", "roce", text=True).stdout

    assert report("socket-fallback.log").endswith("\nMore: fabricgate explain transport.fallback\n")
    assert "explain" not in report("roce.log")


@pytest.fixture
def explain_beside(fabricgate, tmp_path):
    """Explains an id, with a third party's plugin that has these bytes as its findings file."""
    shutil.copy(next(BUILD.rglob("plain*.so")), tmp_path / "vendor.so")
    (tmp_path / "vendor.so").chmod(0o755)
    plugins = fabricgate("plugins", "list", "--plugin-dir", tmp_path).json["plugins"]
    (name,) = (plugin["name"] for plugin in plugins if plugin["path"].endswith("vendor.so"))

    def run(content, **options):
        (tmp_path / f"{name}.findings.yaml").write_bytes(content)
        return fabricgate("explain", "acme.old", "--plugin-dir", tmp_path, **options)
    return run


ACME = 'version: 1\r\nfindings:\r\n  acme.old: {means: "It is \\e[2Jold.", remedy: Update it.}\r\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_third_partys_file_is_found_beside_its_plugin(explain_beside, encoding):
    run = explain_beside(ACME.encode(encoding), text=True)
    assert run.code == 0 and run.stdout.endswith("old.\n  Next: Update it.\n") and "\x1b" not in run.stdout


def test_a_stored_findings_file_marks_a_fault_of_the_node(explain_beside):
    run = explain_beside((SOURCE / "tests/stored/2/plugin.findings.yaml").read_bytes())
    assert [entry["node_fault"] for entry in run.json["entries"]] == [True]


def test_the_stored_findings_file_opens(explain_beside):
    run = explain_beside((SOURCE / "tests/stored/1/plugin.findings.yaml").read_bytes(), text=True)
    assert run.stdout.endswith("than the driver needs.\n  Next: Update the firmware.\n")


@pytest.mark.parametrize("old, new, line", [("version: 1", "version: 2", 1), ("remedy", "remdy", 3)])
def test_a_bad_file_is_refused_with_its_line(explain_beside, old, new, line):
    run = explain_beside(ACME.replace(old, new).encode())
    assert run.code == 4 and f".findings.yaml:{line}" in run.finding("input.findings")["message"]
