"""Installs fabricgate, moves the install, and uses the program, its man pages and its completions from there."""
import fcntl
import json
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import termios

import pytest

from harness import BUILD, PROGRAM, SOURCE, clean_env

RUN = ["run", "--engine", "host", "--fabric", "socket", "--max-bytes", "64K", "--format", "json"]


def call(*command, env=None, **options):
    return subprocess.run(list(map(str, command)), env=clean_env(env), capture_output=True, text=True, **options)


def output(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def flags_of(command):
    return set(re.findall(r"^  (--[\w-]+)", output(PROGRAM, *command.split(), "--help"), re.M))


@pytest.fixture(scope="module")
def commands():
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", output(PROGRAM, "--help"), re.M)
    assert {"run", "plugins list", "baseline compare"} < set(names)
    return names


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("install") / "first"
    output("cmake", "--install", BUILD, "--prefix", first, umask=0)
    return first.rename(first.with_name("moved here"))


def test_the_main_job_runs_from_a_moved_install_through_a_link(prefix, tmp_path):
    (tmp_path / "gate").symlink_to(prefix / "bin/fabricgate")
    result = json.loads(output("./gate", *RUN, cwd=tmp_path))
    assert (result["verdict"], result["checks"][0]["transport"]["proof"]) == ("pass", "proven")
    listing = output("./gate", "plugins", "list", cwd=tmp_path)
    assert listing.count(f"{prefix}/lib/fabricgate/plugins/") == len(list(SOURCE.glob("plugins/*/README.md")))


def test_it_holds_the_data_and_the_manual_and_only_its_owner_can_write(prefix):
    for source, installed in [("configs", "share/fabricgate"), ("docs", "share/doc/fabricgate/docs")]:
        assert sorted(os.listdir(SOURCE / source)) == sorted(os.listdir(prefix / installed))
    assert (prefix / "share/doc/fabricgate/LICENSE").read_text() == (SOURCE / "LICENSE").read_text()
    assert [path for path in prefix.rglob("*") if path.stat().st_mode & 0o022] == []


def test_the_version_names_the_release_the_abi_and_the_engines(prefix):
    release = re.search(r"project\(fabricgate VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    headers = "".join(path.read_text() for path in (prefix / "include/fabricgate").glob("*.h"))
    abi = re.search(r"#define FABRICGATE_ABI_VERSION (\d+)", headers)[1]
    line = output(prefix / "bin/fabricgate", "--version")
    assert line == f"fabricgate {release}, plugin ABI {abi}, engines: host, nccl\n"


def render(page):
    assert output("mandoc", "-T", "lint", "-W", "warning", page) == ""
    done = call("man", "--warnings=w", "-l", page, env={"MANWIDTH": 80, "LC_ALL": "C.UTF-8"})
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_each_command_has_a_clean_man_page_with_every_flag_and_its_example(prefix, commands):
    pages = prefix / "share/man/man1"
    overview = "".join(render(pages / "fabricgate.1").split())
    assert len(os.listdir(pages)) == len(commands) + 1
    for command in commands:
        name = "fabricgate-" + command.replace(" ", "-")
        page = render(pages / f"{name}.1")
        assert f"{name}(1)" in overview
        assert set(re.findall(r"^ {7}(--[\w-]+)", page.split("EXAMPLES")[0], re.M)) == flags_of(command) > {"--help"}
        example = output(PROGRAM, *command.split(), "--help").split("Example:")[1]
        assert " ".join(example.split()) in " ".join(page.split())


class Shell:
    """An interactive shell on a terminal, at which keys are typed."""
    START = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}
    # Ctrl-T shows the line as it stands and clears it. One Tab lists what is ambiguous.
    SET_UP = {
        "bash": r"""source "$SHARE/bash-completion/completions/fabricgate"
            bind 'set show-all-if-ambiguous on'; bind 'set completion-query-items -1'; bind 'set page-completions off'
            bind 'set completion-display-width 0'
            bind -x '"\C-t": printf "<%s>%s\n" "$READLINE_LINE" END; READLINE_LINE='""",
        "zsh": r"""fpath=("$SHARE/zsh/site-functions" $fpath); autoload -U compinit; compinit -u -D
            LISTMAX=1000; unsetopt list_ambiguous always_last_prompt prompt_sp; zstyle ':completion:*' verbose no
            show() { printf '<%s>%s\n' "$BUFFER" END; BUFFER=; }; zle -N show; bindkey -e; bindkey '^T' show"""}

    def __init__(self, name, prefix, folder):
        (folder.parent / name).write_text(self.SET_UP[name] + "\nPS1=; echo '<>'END\n")
        self.terminal, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 500, 200, 0, 0))
        env = clean_env({"SHARE": prefix / "share", "PATH": f"{prefix}/bin:{os.environ['PATH']}", "TERM": "dumb",
                         "HOME": folder.parent, "INPUTRC": os.devnull})
        self.process = subprocess.Popen(["setsid", "--ctty", *self.START[name]], stdin=inner, stdout=inner,
                                        stderr=inner, env=env, cwd=folder)
        os.close(inner)
        self.press(f"source ../{name}\n")

    def press(self, keys):
        os.write(self.terminal, keys.encode())
        screen = ""
        while ">END" not in screen:
            assert select.select([self.terminal], [], [], 30)[0], screen
            screen += os.read(self.terminal, 65536).decode()
        return re.sub(r"\x1b\[[?\d;]*\w|\a", "", screen)

    def completed(self, line):
        return re.search(r"<fabricgate (.*)>END", self.press(f"fabricgate {line}\t\x14"))[1].rstrip()

    def offers(self, line):
        rows = self.press(f"fabricgate {line}\t\x14").splitlines()
        return {word for row in rows if "fabricgate" not in row for word in row.split()}


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "work"
    (folder / "results").mkdir(parents=True)
    (folder / "recipe one.yaml").touch()
    shell = Shell(request.param, prefix, folder)
    yield shell
    shell.process.kill()
    shell.process.wait()
    os.close(shell.terminal)


def test_the_shell_offers_every_command_and_its_flags(shell, commands):
    assert shell.offers("") == {command.split()[0] for command in commands}
    assert shell.offers("plugins ") == {command.split()[1] for command in commands if command.startswith("plugins ")}
    for command in commands:
        assert shell.offers(f"{command} --") == flags_of(command), command


@pytest.mark.parametrize("line", ["run --format", "plugins list --format", "run --launcher", "run --engine",
                                  "render --as",
                                  "render --fabric socket --num-nodes 2 --gpus-per-node 1 --dra-version"])
def test_the_shell_offers_the_words_that_the_program_takes(shell, line):
    refusal = call(PROGRAM, *line.split(), "?").stderr
    assert shell.offers(line + " ") == set(re.search(r"is not one of (.*)", refusal)[1].split(", "))


def test_the_shell_offers_the_fabrics_that_load(shell):
    fabrics = {readme.parent.name for readme in SOURCE.glob("plugins/*/README.md")} - {"switch-audit", "amd"}
    assert shell.offers("plugins show ") == fabrics
    assert shell.offers("run --fabric ") == fabrics | {"auto"}


@pytest.mark.parametrize("typed, line", [
    ("loc", "localize"), ("--ver", "--version"), ("baseline cap", "baseline capture"), ("sweep g", "sweep gdr"),
    ("run --launcher=sl", "run --launcher=slurm"), ("cleanup --launcher ", "cleanup --launcher kubernetes"),
    ("run --verbose --recipe rec", r"run --verbose --recipe recipe\ one.yaml"),
    (r"analyze --fabric roce recipe\ o", r"analyze --fabric roce recipe\ one.yaml"),
    ("run --plugin-dir re", "run --plugin-dir results/"), ("run --iterations re", "run --iterations re")])
def test_the_shell_completes(shell, typed, line):
    assert shell.completed(typed) == line


def test_a_carried_libfabric_is_not_used_where_the_system_has_one(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "copy")
    (copy / "lib/fabricgate/fallback").mkdir()
    (copy / "lib/fabricgate/fallback/libfabric.so.1").write_text("not a library")
    assert json.loads(output(copy / "bin/fabricgate", *RUN))["verdict"] == "pass"
