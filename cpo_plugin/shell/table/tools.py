"""A developer's tools.

Most rows only say which flags take a value, so that the words of a subcommand
can be told from those values.
"""

from cpo_plugin.shell.table.row import Program, flags

ROWS = {
    # Code hosts.
    "gh, glab": Program(
        output="summary",
        value_flags=flags(
            "-R --repo --hostname -t --title -b --body -F --body-file -B --base -H --head"
            " --header -X --method -q --jq --json --template --label --assignee --reviewer"
            " --milestone -L --limit --state --search --field --raw-field --input --notes"
            " --notes-file --subject --message"
        ),
    ),
    "gh auth token": Program(prints="~/.config/gh/hosts.yml"),
    "gh auth status": Program(
        prints="~/.config/gh/hosts.yml", print_flags=flags("-t --show-token")
    ),
    "gh api": Program(output="summary", value_flags=flags("-f -p")),
    "gh gist create": Program(
        operands="read", output="sent", value_flags=flags("-d --desc -f --filename")
    ),
    "gh release upload": Program(operands="read", output="sent", skip=1),
    # JavaScript. `deno eval` has a row of its own because it runs the code that it is given.
    "npm": Program(
        output="summary",
        value_flags=flags(
            "-w --workspace --registry --loglevel --userconfig --cache --tag --otp --prefix"
        ),
    ),
    "pnpm": Program(
        output="summary",
        value_flags=flags("-F --filter --reporter --registry --loglevel"),
        chdir_flags=flags("-C --dir"),
    ),
    "yarn": Program(
        output="summary",
        value_flags=flags("--registry --cache-folder --modules-folder"),
        chdir_flags=flags("--cwd"),
    ),
    "bun": Program(
        output="summary",
        value_flags=flags("-e -p -F --eval --print --filter --env-file"),
        chdir_flags=flags("--cwd"),
    ),
    "npm-run-all, run-s, run-p, turbo, lerna": Program(
        output="summary", value_flags=flags("-F --filter --scope --concurrency --max-parallel")
    ),
    "concurrently": Program(
        output="summary",
        value_flags=flags("-n -c -p -s --names --prefix-colors --prefix --success"),
    ),
    "deno eval": Program(),
    "deno": Program(output="summary", value_flags=flags("-c --config --import-map")),
    # Python.
    "pip": Program(
        output="summary",
        value_flags=flags(
            "-r -c -e -i -t -f --requirement --constraint --editable --index-url"
            " --extra-index-url --target --find-links --python --proxy --cache-dir --log"
            " --timeout --retries --prefix"
        ),
    ),
    "uv": Program(
        output="summary",
        value_flags=flags(
            "-p -r --python --project --config-file --cache-dir --color --index --index-url"
            " --group --extra --package"
        ),
        chdir_flags=flags("--directory"),
    ),
    "poetry, pdm, hatch, pipenv, pipx": Program(
        output="summary",
        value_flags=flags("-P -G --project --group"),
        chdir_flags=flags("-C --directory"),
    ),
    "conda, mamba, micromamba": Program(
        output="summary", value_flags=flags("-n -p -c --name --prefix --channel")
    ),
    "pytest": Program(
        output="summary",
        value_flags=flags("-k -m -c -p -o -n -W --maxfail --rootdir --ignore --deselect --tb"),
    ),
    # Compilers and build tools.
    "cargo": Program(
        output="summary",
        value_flags=flags(
            "-Z -p -j -F --config --color --manifest-path --package --target --features --bin"
            " --jobs"
        ),
        chdir_flags=flags("-C"),
    ),
    "go": Program(
        output="summary",
        single_dash=True,
        value_flags=flags(
            "-run -tags -count -timeout -bench -ldflags -gcflags -p -coverprofile -mod -o"
        ),
        chdir_flags=flags("-C"),
    ),
    "gcc, g++, cc, c++, clang, clang++, rustc": Program(
        output="summary",
        single_dash=True,
        value_flags=flags("-I -L -D -x"),
        write_flags=flags("-o"),
    ),
    "make, gmake": Program(
        output="summary",
        value_flags=flags("-f -I -o -W --file"),
        chdir_flags=flags("-C --directory"),
    ),
    "just": Program(
        output="summary",
        value_flags=flags("-f -d --justfile --working-directory --shell"),
        pair_flags=flags("--set"),
    ),
    "mvn, mvnw": Program(
        output="summary",
        single_dash=True,
        value_flags=flags("-f -s -pl -P -T -rf --file --settings --projects"),
    ),
    "gradle, gradlew": Program(
        output="summary", value_flags=flags("-p -x -b --project-dir --exclude-task --tests")
    ),
    "dotnet": Program(
        output="summary",
        value_flags=flags("-c -f -o -r --configuration --framework --output --project --filter"),
    ),
    # Package managers, and the machine's services.
    "systemctl": Program(
        output="summary", value_flags=flags("-H -M -t -p -n --host --machine --type --property")
    ),
    "apt, apt-get": Program(output="summary", value_flags=flags("-o -t -c")),
    "brew, dnf, yum, apk, gem, bundle, composer, mise, vault, ssh-add, ssh-copy-id, cpo": Program(
        output="summary"
    ),
    "claude": Program(
        output="summary",
        value_flags=flags("--model --settings --scope -s --permission-mode --output-format"),
    ),
    "crontab": Program(output="summary", value_flags=flags("-u")),
}
