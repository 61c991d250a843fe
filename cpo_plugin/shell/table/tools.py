"""Tools with subcommands, and which of their flags take a value."""

from cpo_plugin.shell.table import Rows, tool

_SENDS = {"operands": "read", "output": "sent"}

ROWS: Rows = {
    "gh,glab": tool(
        "-R --repo --hostname -t --title -b --body -F --body-file -B --base -H --head --header -X"
        " --method -q --jq --json --template --label --assignee --reviewer --milestone -L --limit"
        " --state --search --field --raw-field --input --notes --notes-file --subject --message"
    ),
    "gh auth token": {"prints": "~/.config/gh/hosts.yml"},
    "gh auth status": {"prints": "~/.config/gh/hosts.yml", "print_flags": "--show-token"},
    "gh api": tool("-f -p"),
    "gh gist create": _SENDS | {"value_flags": "-d --desc -f --filename"},
    "gh release upload": _SENDS | {"skip": 1},
    "npm": tool("-w --workspace --registry --loglevel --userconfig --cache --tag --otp --prefix"),
    "pnpm": tool("-F --filter --reporter --registry --loglevel", chdir_flags="-C --dir"),
    "yarn": tool("--registry --cache-folder --modules-folder", chdir_flags="--cwd"),
    "bun": tool("-e -p -F --eval --print --filter --env-file", chdir_flags="--cwd"),
    "deno eval": {},
    "deno": tool("-c --config --import-map"),
    "pip": tool(
        "-r -c -e -i -t -f --requirement --constraint --editable --index-url --extra-index-url"
        " --target --find-links --python --proxy --cache-dir --log --timeout --retries --prefix"
    ),
    "uv": tool(
        "-p -r --python --project --config-file --cache-dir --color --index --index-url --group"
        " --extra --package",
        chdir_flags="--directory",
    ),
    "poetry,pdm,hatch,pipenv,pipx": tool("-P -G --project --group", chdir_flags="-C --directory"),
    "conda,mamba,micromamba": tool("-n -p -c --name --prefix --channel"),
    "pytest": tool("-k -m -c -p -o -n -W --maxfail --rootdir --ignore --deselect --tb"),
    "cargo": tool(
        "-Z -p -j -F --config --color --manifest-path --package --target --features --bin --jobs",
        chdir_flags="-C",
    ),
    "go": tool(
        "-run -tags -count -timeout -bench -ldflags -gcflags -p -coverprofile -mod -o",
        single_dash=True,
        chdir_flags="-C",
    ),
    "gcc,g++,cc,c++,clang,clang++,rustc": tool("-I -L -D -x", single_dash=True, write_flags="-o"),
    "make,gmake": tool("-f -I -o -W --file", chdir_flags="-C --directory"),
    "just": tool("-f -d --justfile --working-directory --shell", pair_flags="--set"),
    "mvn,mvnw": tool("-f -s -pl -P -T -rf --file --settings --projects", single_dash=True),
    "gradle,gradlew": tool("-p -x -b --project-dir --exclude-task --tests"),
    "dotnet": tool("-c -f -o -r --configuration --framework --output --project --filter"),
    "docker,podman,nerdctl": tool("-H --host --context --config --log-level --format --filter"),
    "docker compose": tool(
        "-f -p --file --project-name --profile --project-directory", load_flags="--env-file"
    ),
    "docker-compose,podman-compose": tool(
        "-f -p -H --file --project-name --profile --project-directory", load_flags="--env-file"
    ),
    "docker compose logs,docker-compose logs": tool("--tail --since"),
    "docker build,docker buildx build": tool("-t -f --tag --file --build-arg --target --platform"),
    "kubectl,oc": tool(
        "-n -s -l -o -c -f -k -v --namespace --context --cluster --user --kubeconfig --server"
        " --token --as --as-group --selector --output --container --filename --request-timeout"
        " --image --field-selector --replicas --timeout --grace-period"
    ),
    "kubectl config view": {"prints": "~/.kube/config", "print_flags": "--raw --flatten"},
    "helm": tool(
        "-n -f -o --namespace --kube-context --kubeconfig --values --set --set-string --version"
        " --timeout --output --repo"
    ),
    "terraform,tofu,terragrunt": tool(
        "-var -var-file -target -out -state -backend-config -replace",
        single_dash=True,
        chdir_flags="-chdir",
    ),
    "pulumi": tool("-s --stack", chdir_flags="-C --cwd"),
    "aws": tool(
        "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout"
        " --cli-connect-timeout --exclude --include --acl --bucket --key"
    ),
    "aws configure": tool(),
    "aws configure get aws_secret_access_key,aws configure get aws_session_token,"
    "aws configure export-credentials": {"prints": "~/.aws/credentials"},
    "gcloud auth": tool(),
    "gcloud auth print-access-token,gcloud auth application-default print-access-token": {
        "prints": "~/.config/gcloud/credentials.db"
    },
    "aws s3 cp,aws s3 sync,aws s3 mv,gsutil cp,gcloud storage cp,rclone copy,rclone sync": tool(
        recursive=True, dry_run_flags="--dryrun --dry-run"
    ),
    "gcloud,gsutil": tool(
        "--project --account --configuration --format --region --zone --verbosity --filter"
        " --impersonate-service-account --billing-project --key-file"
    ),
    "az": tool("-g -n -o --resource-group --name --subscription --output --query"),
    "fly,flyctl,heroku": tool("-a -c -r --app --config --remote"),
    "vercel,netlify,wrangler,firebase": tool("-t -e --token --scope --env --project --config"),
    "vercel env pull": tool(operands="overwrite"),
    "psql,pg_dump,pg_restore,dropdb,createdb": tool(
        "-c -d -h -p -U -v -f --command --dbname --host --port --username --set --file"
    ),
    "mysql,mariadb,mysqldump,mysqladmin": tool(
        "-e -u -h -P -D -S --execute --user --host --port --database --socket", attached_flags="-p"
    ),
    "sqlite": tool("-cmd -separator -init", single_dash=True),
    "redis-cli": tool("-h -p -a -n -u -s --user --pass"),
    "mongosh,mongo": tool("-u -p -f --eval --host --port --username --password --file"),
    "systemctl": tool("-H -M -t -p -n --host --machine --type --property"),
    "apt,apt-get": tool("-o -t -c"),
    "brew,dnf,yum,apk,gem,bundle,composer,mise,vault,ssh-add,ssh-copy-id,cpo": tool(),
    "claude": tool("--model --settings --scope -s --permission-mode --output-format"),
    "crontab": tool("-u"),
    "stat": tool("-c -f --format --printf"),
    "file,du,df,tree,sleep,date,which,type,hash,kill,wait,uname,whoami,id,hostname": tool(),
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
    "setopt,unsetopt": {},
    "trap": {},
    "printenv": {},
}
