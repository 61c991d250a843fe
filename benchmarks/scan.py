"""How `cpo scan --staged` grows from 1,000 changed files to 10,000."""

import json
import statistics

from benchmarks.rig import ROOT, scratch

RULES = """
[[policy]]
id = "no-todo"
on = "file.write"
when.data.added.matches = "TODO"
then.deny = "No TODO."

[[policy]]
id = "no-print"
on = "file.write"
paths = ["*.py"]
when.data.code = "print($$$)"
then.deny = "No print."
"""
BODY = "".join(f"def f{number}(x):\n    return x + {number}\n" for number in range(50))


def seconds_for(count: int) -> float:
    """Scan that many edited files of 100 lines, one in a hundred of them with a finding."""
    with scratch() as rig:
        rig.write(".claude/policies/team.toml", RULES)
        rig.write(".claude/cpo.toml", 'enable = ["leaks"]\n')
        names = [f"pkg{number % 100}/file{number}.py" for number in range(count)]
        for name in names:
            rig.write(name, f"# {name}\n{BODY}")
        rig.commit()
        for number, name in enumerate(names):
            rig.write(name, f"# {name}\n{BODY}y = 1{'' if number % 100 else '  # TODO'}\n")
        rig.git("add", ".")
        runs = [rig.run([f"{ROOT}/bin/cpo", "scan", "--json"]) for _ in range(4)][1:]
        found = len(json.loads(runs[0].answer[1])["findings"])
        if found != count // 100:
            raise SystemExit(f"{found} findings in {count} files")
        return statistics.median(run.ms for run in runs) / 1000


def main() -> None:
    small, large = seconds_for(1000), seconds_for(10_000)
    print(f"1,000 files: {small:.2f} s; 10,000 files: {large:.2f} s, {large / small:.1f} times")


if __name__ == "__main__":
    main()
