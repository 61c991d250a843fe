"""Tools with subcommands, and which of their flags take a value."""

from typing import Any

from cpo_plugin.shell.table import Rows


def _tool(value_flags: str = "", **fields: Any) -> dict[str, Any]:
    """A program that uses what it is fed, and does not print it back."""
    return {"value_flags": value_flags, "output": "summary", **fields}


_MERGING = "-s -X --strategy --strategy-option"
_LOG = (
    "-n -S -G -L --max-count --skip --since --until --after --before --author --committer --grep"
    " --date --diff-filter"
)
_SENDS = {"operands": "read", "output": "sent"}

ROWS: Rows = {
    "git": _tool("-C -c --git-dir --work-tree --namespace --config-env"),
    "git commit": _tool(
        "-m -F -C -c -t --message --file --reuse-message --reedit-message --author --date"
        " --template --fixup --squash --cleanup --trailer --pathspec-from-file",
        attached_flags="-S -u",
    ),
    "git push": _tool("-o --push-option --repo --receive-pack --exec"),
    "git fetch,git pull": _tool(_MERGING + " -j -o --depth --deepen --jobs --upload-pack"),
    "git merge": _tool(_MERGING + " -m -F --message --file --into-name", attached_flags="-S"),
    "git rebase": _tool(_MERGING + " --onto", script_flags="-x --exec", attached_flags="-S"),
    "git cherry-pick,git revert": _tool("-m -X --mainline --strategy --strategy-option"),
    "git checkout": _tool("-b -B --orphan --conflict --pathspec-from-file"),
    "git switch": _tool("-c -C --create --force-create --orphan --conflict"),
    "git restore": _tool("-s --source --pathspec-from-file"),
    "git clean": _tool("-e --exclude"),
    "git stash": _tool("-m --message --pathspec-from-file"),
    "git add,git rm,git reset": _tool("--pathspec-from-file"),
    "git branch": _tool("-u --set-upstream-to --sort --format --points-at"),
    "git tag": _tool("-m -F -u --message --file --local-user --sort --format --points-at"),
    "git worktree": _tool("-b -B --reason"),
    "git clone": _tool(
        "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template --jobs"
    ),
    "git init": _tool("-b --initial-branch --template --separate-git-dir"),
    "git config": _tool("-f --file --type --default"),
    "git log,git show,git diff,git rev-list,git shortlog,git reflog,git blame": _tool(
        _LOG, attached_flags="-U -M -C"
    ),
    "git grep": _tool(
        "-A -B -C -m --max-depth",
        skip=1,
        skip_flags="-e -f",
        recursive=True,
        quiet_flags="-q --quiet -l --name-only --files-with-matches -L -c --count",
    ),
    "git apply,git am": _tool("-p -C --directory --exclude --include"),
    "git update-ref,git notes": _tool("-m"),
    "git ls-files": _tool("-x -X --exclude"),
    "git archive": _tool("--format --prefix --remote", write_flags="-o --output"),
    "git filter-branch": _tool(
        "-d --env-filter --tree-filter --index-filter --parent-filter --msg-filter --commit-filter"
        " --tag-name-filter --subdirectory-filter"
    ),
    "git bisect run": {"wraps": "command"},
    "git submodule foreach": {"wraps": "script"},
    "gh,glab": _tool(
        "-R --repo --hostname -t --title -b --body -F --body-file -B --base -H --head --header -X"
        " --method -q --jq --json --template --label --assignee --reviewer --milestone -L --limit"
        " --state --search --field --raw-field --input --notes --notes-file --subject --message"
    ),
    "gh auth token": {"prints": "~/.config/gh/hosts.yml"},
    "gh auth status": {"prints": "~/.config/gh/hosts.yml", "print_flags": "--show-token"},
    "gh api": _tool("-f -p"),
    "gh gist create": _SENDS | {"value_flags": "-d --desc -f --filename"},
    "gh release upload": _SENDS | {"skip": 1},
    "npm": _tool("-w --workspace --registry --loglevel --userconfig --cache --tag --otp --prefix"),
    "pnpm": _tool("-F --filter --reporter --registry --loglevel", chdir_flags="-C --dir"),
    "yarn": _tool("--registry --cache-folder --modules-folder", chdir_flags="--cwd"),
    "bun": _tool("-e -p -F --eval --print --filter --env-file", chdir_flags="--cwd"),
    "deno eval": {},
    "deno": _tool("-c --config --import-map"),
    "pip": _tool(
        "-r -c -e -i -t -f --requirement --constraint --editable --index-url --extra-index-url"
        " --target --find-links --python --proxy --cache-dir --log --timeout --retries --prefix"
    ),
    "uv": _tool(
        "-p -r --python --project --config-file --cache-dir --color --index --index-url --group"
        " --extra --package",
        chdir_flags="--directory",
    ),
    "poetry,pdm,hatch,pipenv,pipx": _tool("-P -G --project --group", chdir_flags="-C --directory"),
    "conda,mamba,micromamba": _tool("-n -p -c --name --prefix --channel"),
    "pytest": _tool("-k -m -c -p -o -n -W --maxfail --rootdir --ignore --deselect --tb"),
    "cargo": _tool(
        "-Z -p -j -F --config --color --manifest-path --package --target --features --bin --jobs",
        chdir_flags="-C",
    ),
    "go": _tool(
        "-run -tags -count -timeout -bench -ldflags -gcflags -p -coverprofile -mod -o",
        single_dash=True,
        chdir_flags="-C",
    ),
    "gcc,g++,cc,c++,clang,clang++,rustc": _tool("-I -L -D -x", single_dash=True, write_flags="-o"),
    "make,gmake": _tool("-f -I -o -W --file", chdir_flags="-C --directory"),
    "just": _tool("-f -d --justfile --working-directory --shell", pair_flags="--set"),
    "mvn,mvnw": _tool("-f -s -pl -P -T -rf --file --settings --projects", single_dash=True),
    "gradle,gradlew": _tool("-p -x -b --project-dir --exclude-task --tests"),
    "dotnet": _tool("-c -f -o -r --configuration --framework --output --project --filter"),
    "docker,podman,nerdctl": _tool("-H --host --context --config --log-level --format --filter"),
    "docker compose": _tool(
        "-f -p --file --project-name --profile --project-directory", load_flags="--env-file"
    ),
    "docker-compose,podman-compose": _tool(
        "-f -p -H --file --project-name --profile --project-directory", load_flags="--env-file"
    ),
    "docker compose logs,docker-compose logs": _tool("--tail --since"),
    "docker build,docker buildx build": _tool("-t -f --tag --file --build-arg --target --platform"),
    "kubectl,oc": _tool(
        "-n -s -l -o -c -f -k -v --namespace --context --cluster --user --kubeconfig --server"
        " --token --as --as-group --selector --output --container --filename --request-timeout"
        " --image --field-selector --replicas --timeout --grace-period"
    ),
    "kubectl config view": {"prints": "~/.kube/config", "print_flags": "--raw --flatten"},
    "helm": _tool(
        "-n -f -o --namespace --kube-context --kubeconfig --values --set --set-string --version"
        " --timeout --output --repo"
    ),
    "terraform,tofu,terragrunt": _tool(
        "-var -var-file -target -out -state -backend-config -replace",
        single_dash=True,
        chdir_flags="-chdir",
    ),
    "pulumi": _tool("-s --stack", chdir_flags="-C --cwd"),
    "aws": _tool(
        "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout"
        " --cli-connect-timeout --exclude --include --acl --bucket --key"
    ),
    "aws configure": _tool(),
    "aws configure get aws_secret_access_key,aws configure get aws_session_token,"
    "aws configure export-credentials": {"prints": "~/.aws/credentials"},
    "gcloud auth": _tool(),
    "gcloud auth print-access-token,gcloud auth application-default print-access-token": {
        "prints": "~/.config/gcloud/credentials.db"
    },
    "aws s3 cp,aws s3 sync,aws s3 mv,gsutil cp,gcloud storage cp,rclone copy,rclone sync": _tool(
        recursive=True, dry_run_flags="--dryrun --dry-run"
    ),
    "gcloud,gsutil": _tool(
        "--project --account --configuration --format --region --zone --verbosity --filter"
        " --impersonate-service-account --billing-project --key-file"
    ),
    "az": _tool("-g -n -o --resource-group --name --subscription --output --query"),
    "fly,flyctl,heroku": _tool("-a -c -r --app --config --remote"),
    "vercel,netlify,wrangler,firebase": _tool("-t -e --token --scope --env --project --config"),
    "vercel env pull": _tool(operands="overwrite"),
    "psql,pg_dump,pg_restore,dropdb,createdb": _tool(
        "-c -d -h -p -U -v -f --command --dbname --host --port --username --set --file"
    ),
    "mysql,mariadb,mysqldump,mysqladmin": _tool(
        "-e -u -h -P -D -S --execute --user --host --port --database --socket", attached_flags="-p"
    ),
    "sqlite": _tool("-cmd -separator -init", single_dash=True),
    "redis-cli": _tool("-h -p -a -n -u -s --user --pass"),
    "mongosh,mongo": _tool("-u -p -f --eval --host --port --username --password --file"),
    "systemctl": _tool("-H -M -t -p -n --host --machine --type --property"),
    "apt,apt-get": _tool("-o -t -c"),
    "brew,dnf,yum,apk,gem,bundle,composer,mise,vault,ssh-add,ssh-copy-id,cpo": _tool(),
    "claude": _tool("--model --settings --scope -s --permission-mode --output-format"),
    "crontab": _tool("-u"),
    "stat": _tool("-c -f --format --printf"),
    "file,du,df,tree,sleep,date,which,type,hash,kill,wait,uname,whoami,id,hostname": _tool(),
    "read": {"value_flags": "-a -d -i -n -N -p -t -u"},
    "mapfile,readarray": {"value_flags": "-d -n -O -s -u"},
    "cd,chdir,pushd": {},
    "test,[": {"single_dash": True},
    "exit,return,break,continue": {},
    "true,:,false,export,local,declare,typeset,readonly": {},
    "basename": {"value_flags": "-s"},
    "realpath,readlink,grealpath,greadlink": {},
    "echo,print": {},
    "alias,enable,getopts,let": {},
    **{
        name: {}
        for name in ("printf", "pwd", "dirname", "popd", "set", "shopt", "shift", "unset", "eval")
    },
    "trap": {},
    "printenv": {},
}
