"""Programs that run other programs or code."""

from cpo_plugin.shell.table import Rows

_WRAPS = {"wraps": "command"}
_REMOTE = {"wraps": "command", "skip": 1, "remote": True}
_CONTAINER_VALUES = (
    "-e -v -w -u -p -l -h -m --env --env-file --volume --volumes-from --mount --workdir --user"
    " --publish --name --network --net --platform --entrypoint --label --hostname --memory --cpus"
    " --add-host --device --gpus --restart --pull --cap-add --cap-drop --security-opt --tmpfs"
    " --shm-size --ulimit --link --index --log-driver --health-cmd --pid --ipc --dns --expose"
)

ROWS: Rows = {
    # Shells and interpreters
    "sh,bash,zsh,dash,ksh,ash,mksh": {"value_flags": "-o -O --rcfile --init-file"},
    "pwsh,powershell": {
        "single_dash": True,
        "value_flags": "-c -Command -command -File -ExecutionPolicy -WorkingDirectory",
    },
    "python,pypy,py": {"value_flags": "-c -m -W -X"},
    "node,nodejs,tsx,ts-node": {
        "value_flags": "-e -p -r -pe --eval --print --require --import --input-type --loader",
        "load_flags": "--env-file",
    },
    "php": {"value_flags": "-r -d -c -S -t"},
    "source,.": {},
    # Wrappers
    "sudo,doas,run0,pkexec": _WRAPS
    | {
        "value_flags": "-u -g -h -p -C -T -U -r -t -R --user --group --host --prompt",
        "chdir_flags": "-D --chdir",
        "dry_run_flags": "-l --list",
    },
    "su,runuser": {
        "value_flags": "-s -g -u -G -w --shell",
        "script_flags": "-c --command --session-command",
    },
    "env,genv,cross-env": _WRAPS
    | {
        "value_flags": "-u -P -a --unset",
        "chdir_flags": "-C --chdir",
        "script_flags": "-S --split-string",
    },
    "command": _WRAPS | {"dry_run_flags": "-v -V"},
    "builtin,noglob,nocorrect": _WRAPS,
    "exec": _WRAPS | {"value_flags": "-a"},
    "nohup,gnohup,setsid,unbuffer,chronic,busybox,toybox,fakeroot,eatmydata,torsocks,shx,ifne,winpty,"
    "dbus-run-session,systemd-run,systemd-inhibit,firejail,rlwrap,gamemoderun": _WRAPS,
    "arch": _WRAPS | {"single_dash": True, "value_flags": "-arch -d -e"},
    "unshare": _WRAPS | {"value_flags": "-G -R -S", "chdir_flags": "-w --wd"},
    "lockf": _WRAPS | {"skip": 1, "value_flags": "-t"},
    "timeout,gtimeout": _WRAPS | {"skip": 1, "value_flags": "-s -k --signal --kill-after"},
    "time,gtime": _WRAPS | {"value_flags": "-f --format", "write_flags": "-o --output"},
    "nice,gnice,ionice": _WRAPS | {"value_flags": "-n -c --adjustment --class"},
    "stdbuf,gstdbuf": _WRAPS | {"value_flags": "-i -o -e"},
    "caffeinate": _WRAPS | {"value_flags": "-t -w"},
    "taskset,chrt,gosu,su-exec,faketime,repeat": _WRAPS | {"skip": 1},
    "chroot": _REMOTE | {"value_flags": "-u -g -G --userspec --groups"},
    "flock": _WRAPS | {"skip": 1, "value_flags": "-w -E --timeout", "script_flags": "-c --command"},
    "strace,ltrace,dtruss": _WRAPS | {"value_flags": "-e -p -s -u -E -P", "write_flags": "-o"},
    "valgrind,entr": _WRAPS,
    "proxychains,sandbox-exec,sshpass": _WRAPS | {"value_flags": "-f -p -n -D"},
    "xvfb-run": _WRAPS | {"value_flags": "-s -n -e -f --server-args"},
    "xcrun": _WRAPS | {"value_flags": "--sdk -sdk --toolchain", "dry_run_flags": "-f --find"},
    "script": _WRAPS
    | {
        "skip": 1,
        "value_flags": "-E -m -o -T",
        "number_flags": "-t",
        "script_flags": "-c --command",
        "write_flags": "-B -I -O --log-io --log-in --log-out",
    },
    "watch": {"wraps": "script", "value_flags": "-n -q --interval"},
    "watchexec": {"wraps": "script", "value_flags": "-e -w -i -f --exts --watch --ignore"},
    "nodemon": {"value_flags": "-e -w -i --ext --watch --ignore", "script_flags": "-x --exec"},
    "nix-shell": {"value_flags": "-p -A -I", "script_flags": "--run --command"},
    "xargs,gxargs": _WRAPS
    | {
        "value_flags": "-I -J -n -L -P -d -s -E -a -R -S --max-args --max-procs --delimiter"
        " --arg-file --max-chars",
        "attached_flags": "-i -l -e",
    },
    "parallel": {
        "wraps": "script",
        "value_flags": "-j -P -n -N -I -a -S -d --jobs --max-args --halt --joblog --colsep"
        " --timeout --delay --retries --results",
        "dry_run_flags": "--dry-run",
    },
    # Runners of a project's tools
    "npx,bunx,pnpx,npm exec,npm x,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x": _WRAPS
    | {
        "value_flags": "-p -w -F --package --workspace --filter --registry",
        "script_flags": "-c --call",
        "chdir_flags": "-C --dir --cwd",
    },
    "uv run,uv tool run,uvx": _WRAPS
    | {
        "value_flags": "-p -w --python --with --with-requirements --with-editable --from --extra"
        " --group --only-group --no-group --package --project --index --index-url",
        "load_flags": "--env-file",
        "chdir_flags": "--directory",
    },
    "poetry run,pipenv run,pdm run,hatch run,rye run,pixi run,bundle exec,rbenv exec,pyenv exec,"
    "asdf exec,stack exec,cabal exec,opam exec,composer exec,volta run,fnm exec,devbox run,"
    "dotenv run,op run,doppler run,infisical run,coverage run": _WRAPS,
    "pipx run": _WRAPS | {"value_flags": "--spec --python"},
    "conda run,mamba run,micromamba run": _WRAPS
    | {"value_flags": "-n -p --name --prefix", "chdir_flags": "--cwd"},
    "direnv exec,aws-vault exec,rustup run,nvm exec": _WRAPS | {"skip": 1},
    "mise exec,mise x,chamber exec": _WRAPS | {"skip": 99, "script_flags": "-c --command"},
    "dotenv,dotenvx,env-cmd": _WRAPS | {"load_flags": "-e -f --file", "value_flags": "-v -c"},
    "dotenvx run": _WRAPS,
    # Elsewhere
    "ssh,mosh,autossh": {
        "wraps": "script",
        "skip": 1,
        "remote": True,
        "value_flags": "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B",
    },
    "docker run,docker exec,docker container run,docker container exec,docker compose run,"
    "docker compose exec,docker-compose run,docker-compose exec": _REMOTE
    | {"value_flags": _CONTAINER_VALUES},
    "kubectl exec,kubectl run,kubectl debug": _REMOTE | {"skip": 99, "output": "summary"},
    "adb shell": {"wraps": "script", "remote": True},
    "vagrant ssh,gcloud compute ssh,fly ssh console": {
        "script_flags": "-c -C --command",
        "remote": True,
    },
    "heroku run": _REMOTE | {"skip": 0},
    "lxc exec,incus exec,multipass exec,limactl shell": _REMOTE,
}
