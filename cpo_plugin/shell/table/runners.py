"""Programs that run other programs or code."""

from cpo_plugin.shell.table.row import Program, flags

# For `skip`: any number of operands may come first, so the command starts only after `--`.
_UNTIL_DASHES = 99

ROWS = {
    # Shells and interpreters.
    "sh, bash, zsh, dash, ksh, ash, mksh": Program(value_flags=flags("-o -O --rcfile --init-file")),
    "pwsh, powershell": Program(
        single_dash=True,
        value_flags=flags("-c -Command -command -File -ExecutionPolicy -WorkingDirectory"),
    ),
    "python, pypy, py": Program(value_flags=flags("-c -m -W -X")),
    "node, nodejs, tsx, ts-node": Program(
        value_flags=flags("-e -p -r -pe --eval --print --require --import --input-type --loader"),
        load_flags=flags("--env-file"),
    ),
    "php": Program(value_flags=flags("-r -d -c -S -t")),
    "source, .": Program(),
    # Wrappers that change the user or the environment.
    "sudo, doas, run0, pkexec": Program(
        wraps="command",
        value_flags=flags("-u -g -h -p -C -T -U -r -t -R --user --group --host --prompt"),
        chdir_flags=flags("-D --chdir"),
        dry_run_flags=flags("-l --list"),
    ),
    "su, runuser": Program(
        value_flags=flags("-s -g -u -G -w --shell"),
        script_flags=flags("-c --command --session-command"),
    ),
    "env, genv, cross-env": Program(
        wraps="command",
        value_flags=flags("-u -P -a --unset"),
        chdir_flags=flags("-C --chdir"),
        script_flags=flags("-S --split-string"),
    ),
    # Builtins that run a command.
    "command": Program(wraps="command", dry_run_flags=flags("-v -V")),
    "builtin, noglob, nocorrect": Program(wraps="command"),
    "exec": Program(wraps="command", value_flags=flags("-a")),
    # Wrappers that limit, confine, time or trace a command.
    "nohup, gnohup, setsid, unbuffer, chronic, busybox, toybox, fakeroot, eatmydata, "
    "torsocks, shx, ifne, winpty, dbus-run-session, systemd-run, systemd-inhibit, "
    "firejail, rlwrap, gamemoderun": Program(wraps="command"),
    "arch": Program(wraps="command", single_dash=True, value_flags=flags("-arch -d -e")),
    "unshare": Program(
        wraps="command", value_flags=flags("-G -R -S"), chdir_flags=flags("-w --wd")
    ),
    "lockf": Program(wraps="command", skip=1, value_flags=flags("-t")),
    "timeout, gtimeout": Program(
        wraps="command", skip=1, value_flags=flags("-s -k --signal --kill-after")
    ),
    "time, gtime": Program(
        wraps="command", value_flags=flags("-f --format"), write_flags=flags("-o --output")
    ),
    "nice, gnice, ionice": Program(
        wraps="command", value_flags=flags("-n -c --adjustment --class")
    ),
    "stdbuf, gstdbuf": Program(wraps="command", value_flags=flags("-i -o -e")),
    "caffeinate": Program(wraps="command", value_flags=flags("-t -w")),
    "taskset, chrt, gosu, su-exec, faketime, repeat": Program(wraps="command", skip=1),
    "chroot": Program(
        wraps="command", skip=1, remote=True, value_flags=flags("-u -g -G --userspec --groups")
    ),
    "flock": Program(
        wraps="command",
        skip=1,
        value_flags=flags("-w -E --timeout"),
        script_flags=flags("-c --command"),
    ),
    "strace, ltrace, dtruss": Program(
        wraps="command", value_flags=flags("-e -p -s -u -E -P"), write_flags=flags("-o")
    ),
    "valgrind, entr": Program(wraps="command"),
    "proxychains, sandbox-exec, sshpass": Program(
        wraps="command", value_flags=flags("-f -p -n -D")
    ),
    "xvfb-run": Program(wraps="command", value_flags=flags("-s -n -e -f --server-args")),
    "xcrun": Program(
        wraps="command",
        value_flags=flags("--sdk -sdk --toolchain"),
        dry_run_flags=flags("-f --find"),
    ),
    "script": Program(
        wraps="command",
        skip=1,
        value_flags=flags("-E -m -o -T"),
        number_flags=flags("-t"),
        script_flags=flags("-c --command"),
        write_flags=flags("-B -I -O --log-io --log-in --log-out"),
    ),
    # Proxies, which pass a command on and trim or record its output.
    "rtk, rtk proxy, rtk err, rtk test, rtk summary, "
    "lvm, corepack, spring, grc, tsocks, microk8s, k3s, k0s": Program(wraps="command"),
    # Programs that run a command again and again, or once for each name.
    "watch": Program(wraps="script", value_flags=flags("-n -q --interval")),
    "watchexec": Program(wraps="script", value_flags=flags("-e -w -i -f --exts --watch --ignore")),
    "nodemon": Program(
        value_flags=flags("-e -w -i --ext --watch --ignore"), script_flags=flags("-x --exec")
    ),
    "xargs, gxargs": Program(
        wraps="command",
        value_flags=flags(
            "-I -J -n -L -P -d -s -E -a -R -S --max-args --max-procs --delimiter --arg-file"
            " --max-chars"
        ),
        attached_flags=flags("-i -l -e"),
    ),
    "parallel": Program(
        wraps="script",
        value_flags=flags(
            "-j -P -n -N -I -a -S -d --jobs --max-args --halt --joblog --colsep --timeout"
            " --delay --retries --results"
        ),
        dry_run_flags=flags("--dry-run"),
    ),
    # Programs that run a command with a project's tools or settings.
    "nix-shell": Program(value_flags=flags("-p -A -I"), script_flags=flags("--run --command")),
    "npx, bunx, pnpx, npm exec, npm x, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x": Program(
        wraps="command",
        value_flags=flags("-p -w -F --package --workspace --filter --registry"),
        script_flags=flags("-c --call"),
        chdir_flags=flags("-C --dir --cwd"),
    ),
    "uv run, uv tool run, uvx": Program(
        wraps="command",
        value_flags=flags(
            "-p -w --python --with --with-requirements --with-editable --from --extra --group"
            " --only-group --no-group --package --project --index --index-url"
        ),
        load_flags=flags("--env-file"),
        chdir_flags=flags("--directory"),
    ),
    "poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, bundle exec, "
    "rbenv exec, pyenv exec, asdf exec, stack exec, cabal exec, opam exec, "
    "composer exec, volta run, fnm exec, devbox run, dotenv run, op run, doppler run, "
    "infisical run, coverage run": Program(wraps="command"),
    "pipx run": Program(wraps="command", value_flags=flags("--spec --python")),
    "conda run, mamba run, micromamba run": Program(
        wraps="command", value_flags=flags("-n -p --name --prefix"), chdir_flags=flags("--cwd")
    ),
    "direnv exec, aws-vault exec, rustup run, nvm exec": Program(wraps="command", skip=1),
    "mise exec, mise x, chamber exec": Program(
        wraps="command", skip=_UNTIL_DASHES, script_flags=flags("-c --command")
    ),
    "dotenv, dotenvx, env-cmd": Program(
        wraps="command", load_flags=flags("-e -f --file"), value_flags=flags("-v -c")
    ),
    "dotenvx run": Program(wraps="command"),
    "railway run, bws run, teller run, vercel env run, flox activate, netlify dev:exec": Program(
        wraps="command", value_flags=flags("-s -e --service --environment --project-id")
    ),
    "sops exec-env": Program(wraps="script", skip=1),
    # Programs that run a command on another machine or in a container.
    "ssh, mosh, autossh": Program(
        wraps="script",
        skip=1,
        remote=True,
        value_flags=flags("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B"),
    ),
    "docker run, docker exec, docker container run, docker container exec, "
    "docker compose run, docker compose exec, docker-compose run, docker-compose exec": Program(
        wraps="command",
        skip=1,
        remote=True,
        value_flags=flags(
            "-e -v -w -u -p -l -h -m --env --env-file --volume --volumes-from --mount --workdir"
            " --user --publish --name --network --net --platform --entrypoint --label --hostname"
            " --memory --cpus --add-host --device --gpus --restart --pull --cap-add --cap-drop"
            " --security-opt --tmpfs --shm-size --ulimit --link --index --log-driver --health-cmd"
            " --pid --ipc --dns --expose"
        ),
    ),
    "kubectl exec, kubectl run, kubectl debug": Program(
        wraps="command", skip=_UNTIL_DASHES, remote=True, output="summary"
    ),
    "ansible": Program(
        remote=True,
        output="summary",
        value_flags=flags("-m -i -u -l -e -f --module-name --inventory --user --limit"),
        script_flags=flags("-a --args"),
        dry_run_flags=flags("-C --check --list-hosts"),
    ),
    "adb": Program(output="summary", value_flags=flags("-s -t -H -P")),
    "adb shell": Program(wraps="script", remote=True),
    "vagrant ssh, gcloud compute ssh, fly ssh console": Program(
        remote=True, script_flags=flags("-c -C --command")
    ),
    "heroku run, ddev exec, devcontainer exec, railway ssh": Program(
        wraps="command", remote=True, value_flags=flags("-s --service --workspace-folder")
    ),
    "lxc exec, incus exec, multipass exec, limactl shell": Program(
        wraps="command", skip=1, remote=True
    ),
}

# These run a builtin in the shell itself, so `command cd x` moves it.
SAME_SHELL = frozenset({"command", "builtin", "noglob", "nocorrect"})
