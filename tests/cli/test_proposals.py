import json

import pytest

from cpo_plugin.cli.proposals import BundleProposer
from cpo_plugin.paths.braces import expand_braces


def options(box, bundle):
    found = [p.options for p in BundleProposer(str(box.project)).proposals() if p.bundle == bundle]
    return found[0] if found else None


@pytest.mark.parametrize(
    ("scripts", "lock", "command"),
    [
        ({"test:unit": "jest a", "test:all": "jest"}, "package-lock.json", "npm run test:all"),
        ({"test": "jest --watch", "test:ci": "jest"}, "pnpm-lock.yaml", "pnpm run test:ci"),
        ({"test:watch": "jest", "test:lib": "jest lib"}, "yarn.lock", "yarn run test:lib"),
        ({"test": "jest", "test:all": "jest"}, "yarn.lock", "yarn run test"),
        ({"test:watch": "jest"}, "yarn.lock", None),
    ],
)
def test_a_test_script_is_found_under_its_usual_names(box, scripts, lock, command):
    box.write("package.json", json.dumps({"scripts": scripts}))
    box.write(lock)
    assert options(box, "tests") == (command and {"command": command.split()})


def test_a_dependency_is_not_taken_for_a_test_script(box):
    box.write("package.json", json.dumps({"devDependencies": {"test-exclude": "^6.0.0"}}))
    assert options(box, "tests") is None


@pytest.mark.parametrize(
    ("more", "programs"), [("a.js", ["prettier"]), ("biome.json", ["biome", "prettier"])]
)
def test_no_kind_of_file_gets_two_formatters(box, more, programs):
    box.write("package.json", '{"devDependencies": {"prettier": "3"}}')
    for name in (".prettierrc", "README.md", more):
        box.write(name)
    formatters = options(box, "format")["formatters"]
    globs = [glob for entry in formatters for glob in expand_braces(entry["glob"])]
    assert [entry["value"][0] for entry in formatters] == programs
    assert len(globs) == len(set(globs))


@pytest.mark.parametrize(
    ("tests", "command"), [("tests/test_a.py", "pytest -q"), ("api/t/test_a.py", "pytest -q api")]
)
def test_the_tests_are_those_of_the_code_that_is_being_worked_on(box, tests, command):
    scripts = {"test": "playwright test", "test:unit": "vitest run"}
    pages = {f"web/{name}.ts": "" for name in "abc"}
    box.repository({"package.json": json.dumps({"scripts": scripts}), tests: "", **pages})
    assert options(box, "tests") == {"command": ["npm", "run", "test:unit"]}
    for number in range(3):
        box.write("app.py", f"x = {number}")
        assert options(box, "tests") == {"command": command.split()}
        box.git("add", ".")
        box.git("commit", "-m", "More")
    assert options(box, "tests") == {"command": command.split()}
