"""The checks behind scripts/lint."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STAMPS = BUILD / "lint"
TIDY = ["clang-tidy-16", "-p", str(BUILD), "--quiet"]
# Debian's eslint finds its modules only with this, if `node` is not Debian's own.
ESLINT = ["env", "NODE_PATH=/usr/share/nodejs", "eslint"]
MYPY = ["mypy", "--strict", "--scripts-are-modules", f"--cache-dir={BUILD}/mypy"]


def output(*command: str) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def project_files() -> list[Path]:
    names = output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [path for name in names.decode().split("\0") if (path := ROOT / name).is_file()]


def language(path: Path) -> str:
    if path.suffix in (".cpp", ".h", ".c"):
        return "c"
    start = b"" if path.suffix else path.read_bytes().partition(b"\n")[0]
    if path.suffix == ".js":
        return "javascript"
    if path.suffix == ".py" or start.startswith(b"#!") and b"python" in start:
        return "python"
    if path.suffix in (".sh", ".bash") or start.startswith(b"#!") and start.endswith(b"sh"):
        return "shell"
    return ""


def passes(command: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    done = subprocess.run([*command, *files], cwd=ROOT, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        print(f"{command[0]} failed:\n{done.stdout}", flush=True)
    return done.returncode == 0


def tidy(path: Path, compile_command: str | None, settings: bytes) -> bool:
    """Skips a file that has passed with the same preprocessed text, flags and checks."""
    if compile_command is None:
        return passes(TIDY, [path])
    words = shlex.split(compile_command)
    words[words.index("-o") + 1] = "-"
    text = subprocess.run([*words, "-E", "-C", "-dD"], capture_output=True).stdout
    stamp = STAMPS / hashlib.sha256(settings + compile_command.encode() + text).hexdigest()
    if not (text and stamp.exists() or passes(TIDY, [path])):
        return False
    stamp.touch()
    return True


def main() -> int:
    files = [Path(name).resolve() for name in sys.argv[1:]] or project_files()
    if missing := [str(path) for path in files if not path.is_file()]:
        print(f"no such file: {', '.join(missing)}", file=sys.stderr)
        return 2
    c, python, shell, javascript = ([path for path in files if language(path) == wanted]
                                    for wanted in ("c", "python", "shell", "javascript"))
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    settings = output(TIDY[0], "--version") + b"".join(
        path.read_bytes() for path in project_files() if path.name == ".clang-tidy")
    STAMPS.mkdir(exist_ok=True)

    typed = [path for path in python if ROOT / "tests" not in path.parents]
    checks = [partial(passes, ["clang-format-16", "--dry-run", "--Werror"], c),
              partial(passes, ["flake8"], python),
              partial(passes, MYPY, typed),
              partial(passes, ESLINT, javascript),
              partial(passes, ["shellcheck", "--external-sources"], shell)]
    # A header is checked through the files that include it.
    checks += [partial(tidy, path, commands.get(path), settings)
               for path in c if path.suffix != ".h"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = [pool.submit(check) for check in checks]
    failures = sum(not outcome.result() for outcome in outcomes)
    print(f"lint: {len(c + python + shell + javascript)} files, {failures or 'no'} failing checks")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
