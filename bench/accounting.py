#!/usr/bin/python3
"""How the time to read accounting data grows with the number of users, in each form."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SVERIFY = Path(__file__).resolve().parents[1] / "build" / "sverify"
USERS_PER_ACCOUNT = 10
RUNS = 3


def members(accounts: int) -> Iterator[tuple[str, str]]:
    """Each account with no user, and then with each of its users."""
    for account in range(accounts):
        yield f"a{account}", ""
        for user in range(USERS_PER_ACCOUNT):
            yield f"a{account}", f"u{account * USERS_PER_ACCOUNT + user}"


def commands(accounts: int) -> str:
    return "".join(
        f"add user {user} Account={account}\nmodify user {user} set MaxJobs=4\n" if user
        else f"add account {account} GrpTRES=cpu=64\n" for account, user in members(accounts))


def dump(accounts: int) -> str:
    return "Cluster - 'c'\n" + "".join(
        f"User - '{user}':DefaultAccount='{account}':MaxJobs=4\n" if user
        else f"Parent - 'root'\nAccount - '{account}':GrpTRES=cpu=64\nParent - '{account}'\n"
        for account, user in members(accounts))


def table(accounts: int) -> str:
    return "Account|User|Partition|MaxJobs\n" + "".join(
        f"{account}|{user}||4\n" for account, user in members(accounts))


def document(accounts: int) -> str:
    return json.dumps({"associations": [
        {"account": account, "user": user, "max": {"jobs": {"active": 4}}}
        for account, user in members(accounts)]}, indent=1)


def cpu_seconds(program: str, path: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, "show", path, "--user", "u1"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else str(SVERIFY)
    print("| Form | 1,000 users | 10,000 | 100,000 |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        for name, write in (("commands", commands), ("dump", dump), ("`-P` table", table),
                            ("JSON", document)):
            times = []
            for accounts in (100, 1000, 10000):
                path.write_text(write(accounts))
                times.append(min(cpu_seconds(program, path) for _ in range(RUNS)))
            print(f"| {name} | " + " | ".join(f"{time:.3f} s" for time in times) + " |")


if __name__ == "__main__":
    main()
