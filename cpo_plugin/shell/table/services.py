"""Clients of servers: HTTP, containers, clusters, clouds and databases."""

from cpo_plugin.shell.table.row import Program, flags

ROWS = {
    # HTTP clients.
    "curl": Program(
        value_flags=flags(
            "-X -H -d -F -u -A -e -o -T -b -c -x -w -m -K -E -r -D -C -y -Y -z --request"
            " --header --data --data-raw --data-binary --data-ascii --data-urlencode --json"
            " --form --form-string --user --user-agent --referer --output --output-dir"
            " --upload-file --cookie --cookie-jar --proxy --write-out --max-time"
            " --connect-timeout --retry --retry-delay --retry-max-time --config --cert --key"
            " --cacert --range --dump-header --url --resolve --connect-to --unix-socket --proto"
            " --max-redirs --limit-rate --oauth2-bearer --noproxy --netrc-file --interface"
            " --aws-sigv4 --continue-at --url-query --trace --trace-ascii"
        )
    ),
    "wget": Program(
        value_flags=flags(
            "-O -o -a -P -i -U -t -T -w -e -l -A -R -D --output-document --output-file"
            " --directory-prefix --input-file --user-agent --tries --timeout --header --post-data"
            " --post-file --body-data --body-file --user --password --method --referer"
        )
    ),
    "http, https, xh, xhs": Program(
        value_flags=flags("-a -A -o -p --auth --output --session --timeout")
    ),
    # Containers.
    "docker, podman, nerdctl": Program(
        output="summary",
        value_flags=flags("-H --host --context --config --log-level --format --filter"),
    ),
    "docker compose": Program(
        output="summary",
        value_flags=flags("-f -p --file --project-name --profile --project-directory"),
        load_flags=flags("--env-file"),
    ),
    "docker-compose, podman-compose": Program(
        output="summary",
        value_flags=flags("-f -p -H --file --project-name --profile --project-directory"),
        load_flags=flags("--env-file"),
    ),
    "docker compose logs, docker-compose logs": Program(
        output="summary", value_flags=flags("--tail --since")
    ),
    "docker build, docker buildx build": Program(
        output="summary", value_flags=flags("-t -f --tag --file --build-arg --target --platform")
    ),
    # Clusters and infrastructure.
    "kubectl, oc": Program(
        output="summary",
        value_flags=flags(
            "-n -s -l -o -c -f -k -v --template --namespace --context --cluster --user --kubeconfig"
            " --server --token --as --as-group --selector --output --container --filename"
            " --request-timeout --image --field-selector --replicas --timeout --grace-period"
        ),
    ),
    "kubectl config view": Program(prints="~/.kube/config", print_flags=flags("--raw --flatten")),
    "helm": Program(
        output="summary",
        value_flags=flags(
            "-n -f -o --namespace --kube-context --kubeconfig --values --set --set-string"
            " --version --timeout --output --repo"
        ),
    ),
    "terraform, tofu, terragrunt": Program(
        output="summary",
        single_dash=True,
        value_flags=flags("-var -var-file -target -out -state -backend-config -replace"),
        chdir_flags=flags("-chdir"),
    ),
    "pulumi": Program(
        output="summary", value_flags=flags("-s --stack"), chdir_flags=flags("-C --cwd")
    ),
    # Clouds. A row that says only `output` leads on to the rows of deeper subcommands.
    "aws": Program(
        output="summary",
        value_flags=flags(
            "--profile --region --output --endpoint-url --query --color --ca-bundle"
            " --cli-read-timeout --cli-connect-timeout --exclude --include --acl --bucket --key"
        ),
    ),
    "aws configure": Program(output="summary"),
    "aws configure get aws_secret_access_key, aws configure get aws_session_token, "
    "aws configure export-credentials": Program(prints="~/.aws/credentials"),
    "gcloud auth": Program(output="summary"),
    "gcloud auth print-access-token, gcloud auth application-default print-access-token": Program(
        prints="~/.config/gcloud/credentials.db"
    ),
    "aws s3 cp, aws s3 sync, aws s3 mv, gsutil cp, gcloud storage cp, rclone copy, "
    "rclone sync": Program(
        output="summary", recursive=True, dry_run_flags=flags("--dryrun --dry-run")
    ),
    "gcloud, gsutil": Program(
        output="summary",
        value_flags=flags(
            "--project --account --configuration --format --region --zone --verbosity --filter"
            " --impersonate-service-account --billing-project --key-file"
        ),
    ),
    "az": Program(
        output="summary",
        value_flags=flags("-g -n -o --resource-group --name --subscription --output --query"),
    ),
    # Hosting platforms.
    "fly, flyctl, heroku": Program(
        output="summary", value_flags=flags("-a -c -r --app --config --remote")
    ),
    "vercel, netlify, wrangler, firebase": Program(
        output="summary", value_flags=flags("-t -e --token --scope --env --project --config")
    ),
    "vercel env pull": Program(output="summary", operands="overwrite"),
    # Processes.
    "pkill, pgrep": Program(
        output="summary", single_dash=True, value_flags=flags("-u -U -P -g -G -s -t -F -d --signal")
    ),
    "killall": Program(
        output="summary", single_dash=True, value_flags=flags("-u -t -o -y --signal --user")
    ),
    # Databases.
    "pg_restore": Program(
        output="summary", value_flags=flags("-d -h -p -U -f -j -n -t --dbname --host --username")
    ),
    "psql, pg_dump, dropdb, createdb": Program(
        output="summary",
        value_flags=flags(
            "-c -d -h -p -U -v -f --command --dbname --host --port --username --set --file"
        ),
    ),
    "mysql, mariadb, mysqldump, mysqladmin": Program(
        output="summary",
        value_flags=flags("-e -u -h -P -D -S --execute --user --host --port --database --socket"),
        attached_flags=flags("-p"),
    ),
    "sqlite": Program(
        output="summary", single_dash=True, value_flags=flags("-cmd -separator -init")
    ),
    "redis-cli, valkey-cli, keydb-cli": Program(
        output="summary", value_flags=flags("-h -p -a -n -u -s --user --pass")
    ),
    "mongosh, mongo": Program(
        output="summary",
        value_flags=flags("-u -p -f --eval --host --port --username --password --file"),
    ),
}
