"""The manual's commands run or at least parse, its output is the program's, and its links lead somewhere."""
import functools
import re
import shlex
import subprocess
import textwrap

import pytest

from harness import PROGRAM, SOURCE, clean_env

MANUAL = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]
PAGES = MANUAL + sorted(path for folder in ("plugins", "examples", "tests") for path in
                        SOURCE.glob(f"{folder}/*/README.md"))
MARK = re.compile(r"^ *<!-- exits ", re.MULTILINE)
MARKED = re.compile(r"^ *<!-- exits ([\d ]+) -->\n *```(sh|console)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(SOURCE)))


def steps(kind, block):
    """Each command, with a pattern for its output."""
    if kind == "sh":
        return [(line, r"(?s:.*)") for line in block.splitlines()]
    parts = [step.splitlines() for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    return [(command, "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown))
            for command, *shown in parts]


@each_page([page for page in MANUAL if MARK.search(page.read_text())])
def test_the_marked_blocks_run(page, tmp_path):
    (tmp_path / "configs").symlink_to(SOURCE / "configs")
    env = clean_env()
    env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"
    blocks = MARKED.findall(page.read_text())
    assert len(blocks) == len(MARK.findall(page.read_text()))
    for statuses, kind, block in blocks:
        for (command, shown), status in zip(steps(kind, textwrap.dedent(block)), statuses.split(), strict=True):
            done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=tmp_path, env=env, text=True,
                                  capture_output=True, timeout=120)
            assert done.returncode == int(status), (command, done.stdout, done.stderr)
            assert re.fullmatch(shown, done.stdout), (command, done.stdout)


@functools.cache
def help_of(command):
    return subprocess.check_output([PROGRAM, *command.split(), "--help"], env=clean_env(), text=True)


def commands():
    return re.findall(r"^  (\w+(?: \w+)?)  ", help_of(""), re.MULTILINE)


def faults_in(line, whole=True):
    """What is wrong with a command line, by the program's own help. A mention in prose need not be whole."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for word in list(lexer)[1:]:
        if word == "..." or not word.strip("|<>&;()"):
            break
        words.append(word)
    if words in (["--help"], ["--version"]):
        return []
    command = next((name for name in commands() if words[:len(name.split())] == name.split()), None)
    if command is None:
        return ["no such command"]
    takes_value = dict(re.findall(r"^  (--[\w-]+)( \S)?", help_of(command), re.MULTILINE))
    faults, operands, rest = [], [], iter(words[len(command.split()):])
    for word in rest:
        flag, joined, _ = word.partition("=")
        if not word.startswith("--"):
            operands.append(word)
        elif flag not in takes_value:
            faults.append(f"no flag {flag}")
        elif takes_value[flag] and not joined and next(rest, None) is None and whole:
            faults.append(f"no value for {flag}")
    usage = re.search(r"^Usage: .*\[OPTIONS\](.*)", help_of(command), re.MULTILINE)[1].split()
    if len(operands) > len(usage) and not (usage and "..." in usage[-1]):
        faults.append("too many operands")
    if whole and usage and not usage[0].startswith("[") and not operands:
        faults.append("no operand")
    return faults


@pytest.mark.parametrize("line, fault", [
    ("fabricgate anlyze a.log", "no such command"), ("fabricgate analyze a.log --soak=1h", "no flag --soak"),
    ("fabricgate run --fabric | cat", "no value for --fabric"), ("fabricgate run --verbose roce", "too many operands"),
    ("fabricgate analyze --fabric roce", "no operand"),
])
def test_a_wrong_line_is_noticed(line, fault):
    assert faults_in(line) == [fault]


@each_page(PAGES)
def test_every_command_line_fits_the_help(page):
    text = page.read_text().replace("\\\n", " ")
    scripts = re.findall(r"^ *```sh\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    code = "".join(scripts + re.findall(r"^(?:    |\$ ).*\n", FENCED.sub("", text), re.MULTILINE))
    code += "".join(re.findall(r"^ *\$ .*\n", text, re.MULTILINE))
    lines = re.findall(r"(?:^|[ /])(fabricgate +[a-z-].*)", code, re.MULTILINE)
    # In these, the word is a namespace.
    lines = [line for line in lines if f"--namespace {line}" not in code]
    mentions = re.findall(r"`(fabricgate\s+[a-z-][^`]*)`", FENCED.sub("", text))
    found = {line: faults_in(line) for line in lines} | {line: faults_in(line, whole=False) for line in mentions}
    assert {line: faults for line, faults in found.items() if faults} == {}


def test_each_commands_help_has_an_example_that_parses():
    assert {"run", "explain", "baseline capture"} <= set(commands())
    for command in commands():
        example = re.search(r"^Example:\n  (.*)", help_of(command), re.MULTILINE)[1]
        assert example.startswith(f"fabricgate {command}") and faults_in(example) == [], example


def test_the_page_of_commands_has_them_all():
    page = (SOURCE / "docs/reference/commands.md").read_text()
    assert [command for command in commands() if not re.search(rf"`{command}[` ]", page)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text()))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


@each_page(PAGES)
def test_every_link_leads_somewhere(page):
    def leads(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not leads(link)] == []


def test_the_readme_lists_every_page():
    readme, *pages = MANUAL
    assert {str(page.relative_to(SOURCE)) for page in pages} - set(links(readme)) == set()
