"""The long flag that each short one stands for, so that a pattern may name either.

`f=force` says that `-f` is `--force`, and `D=delete+force` that `-D` is both. A key is a program
and perhaps its subcommands. A longer key adds to the shorter ones.
"""

SHORT_FLAGS = {
    "git add": """
        n=dry-run v=verbose i=interactive p=patch e=edit f=force u=update N=intent-to-add A=all
    """,
    "git am": """
        i=interactive 3=3way q=quiet s=signoff u=utf8 k=keep m=message-id c=scissors r=resolved
        S=gpg-sign
    """,
    "git branch": """
        v=verbose q=quiet t=track u=set-upstream-to r=remotes a=all d=delete m=move c=copy
        l=list f=force i=ignore-case D=delete+force M=move+force C=copy+force
    """,
    "git checkout": "q=quiet m=merge d=detach t=track f=force 2=ours 3=theirs p=patch",
    "git cherry-pick": "n=no-commit e=edit s=signoff m=mainline X=strategy-option S=gpg-sign",
    "git clean": "q=quiet n=dry-run f=force i=interactive e=exclude",
    "git clone": """
        v=verbose q=quiet n=no-checkout l=local s=shared j=jobs o=origin b=branch u=upload-pack
        c=config 4=ipv4 6=ipv6
    """,
    "git commit": """
        q=quiet v=verbose F=file m=message c=reedit-message C=reuse-message s=signoff t=template
        e=edit S=gpg-sign a=all i=include p=patch o=only n=no-verify z=null u=untracked-files
    """,
    "git config": "f=file l=list e=edit t=type z=null",
    "git fetch": """
        v=verbose q=quiet a=append f=force m=multiple t=tags j=jobs p=prune P=prune-tags k=keep
        u=update-head-ok o=server-option 4=ipv4 6=ipv6
    """,
    "git merge": """
        e=edit s=strategy X=strategy-option m=message F=file v=verbose q=quiet S=gpg-sign
    """,
    "git mv": "v=verbose n=dry-run f=force",
    "git prune": "n=dry-run v=verbose",
    "git pull": """
        v=verbose q=quiet r=rebase s=strategy X=strategy-option S=gpg-sign a=append f=force
        t=tags p=prune j=jobs k=keep o=server-option 4=ipv4 6=ipv6
    """,
    "git push": """
        v=verbose q=quiet d=delete n=dry-run f=force u=set-upstream o=push-option 4=ipv4 6=ipv6
    """,
    "git rebase": """
        q=quiet v=verbose n=no-stat f=force-rebase m=merge i=interactive S=gpg-sign x=exec
        r=rebase-merges s=strategy X=strategy-option
    """,
    "git reset": "q=quiet p=patch N=intent-to-add",
    "git restore": "s=source S=staged W=worktree q=quiet m=merge 2=ours 3=theirs p=patch",
    "git revert": "n=no-commit e=edit s=signoff m=mainline X=strategy-option S=gpg-sign",
    "git rm": "n=dry-run q=quiet f=force",
    "git stash": "k=keep-index S=staged p=patch q=quiet u=include-untracked a=all m=message",
    "git switch": "c=create C=force-create q=quiet m=merge d=detach t=track f=force",
    "git tag": """
        l=list d=delete v=verify a=annotate m=message F=file e=edit s=sign u=local-user f=force
        i=ignore-case
    """,
    "rm": "f=force r=recursive R=recursive d=dir v=verbose i=interactive",
    "cp": """
        a=archive f=force i=interactive l=link L=dereference n=no-clobber P=no-dereference
        R=recursive r=recursive s=symbolic-link S=suffix t=target-directory
        T=no-target-directory u=update v=verbose x=one-file-system
    """,
    "mv": """
        f=force i=interactive n=no-clobber S=suffix t=target-directory T=no-target-directory
        u=update v=verbose Z=context
    """,
    "ln": """
        d=directory F=directory f=force i=interactive L=logical n=no-dereference P=physical
        r=relative s=symbolic S=suffix t=target-directory T=no-target-directory v=verbose
    """,
    "mkdir": "m=mode p=parents v=verbose",
    "chmod": "c=changes f=silent v=verbose R=recursive",
    "chown": "c=changes f=silent v=verbose h=no-dereference R=recursive",
    "chgrp": "c=changes f=silent v=verbose h=no-dereference R=recursive",
    "ls": """
        a=all A=almost-all b=escape B=ignore-backups d=directory D=dired F=classify G=no-group
        h=human-readable H=dereference-command-line i=inode I=ignore k=kibibytes L=dereference
        n=numeric-uid-gid N=literal p=indicator-style q=hide-control-chars Q=quote-name
        r=reverse R=recursive s=size T=tabsize w=width Z=context
    """,
    "sed": """
        n=quiet e=expression f=file l=line-length E=regexp-extended r=regexp-extended s=separate
        u=unbuffered z=null-data i=in-place
    """,
    "grep": """
        E=extended-regexp F=fixed-strings G=basic-regexp P=perl-regexp e=regexp f=file
        i=ignore-case w=word-regexp x=line-regexp z=null-data s=no-messages v=invert-match
        V=version m=max-count b=byte-offset n=line-number H=with-filename h=no-filename
        o=only-matching q=quiet a=text d=directories D=devices r=recursive L=files-without-match
        l=files-with-matches c=count T=initial-tab Z=null B=before-context A=after-context
        C=context U=binary R=recursive
    """,
    "sort": """
        b=ignore-leading-blanks d=dictionary-order f=ignore-case g=general-numeric-sort
        i=ignore-nonprinting M=month-sort h=human-numeric-sort n=numeric-sort R=random-sort
        r=reverse V=version-sort c=check C=check k=key m=merge o=output s=stable S=buffer-size
        t=field-separator T=temporary-directory u=unique z=zero-terminated
    """,
    "tee": "a=append i=ignore-interrupts",
    "touch": "c=no-create d=date h=no-dereference r=reference",
    "tail": "c=bytes f=follow n=lines q=quiet s=sleep-interval v=verbose z=zero-terminated",
    "head": "c=bytes n=lines q=quiet v=verbose z=zero-terminated",
    "make": """
        B=always-make C=directory e=environment-overrides E=eval f=file h=help i=ignore-errors
        I=include-dir j=jobs k=keep-going l=load-average L=check-symlink-times o=old-file
        p=print-data-base q=question r=no-builtin-rules R=no-builtin-variables s=silent
        S=no-keep-going t=touch v=version w=print-directory W=what-if n=dry-run
    """,
    "xargs": """
        0=null a=arg-file d=delimiter e=eof i=replace L=max-lines n=max-args o=open-tty
        P=max-procs p=interactive r=no-run-if-empty s=max-chars t=verbose x=exit
    """,
    "gzip": """
        c=stdout d=decompress f=force h=help k=keep l=list L=license n=no-name N=name q=quiet
        r=recursive S=suffix t=test v=verbose V=version 1=fast 9=best
    """,
    "curl": """
        a=append E=cert K=config C=continue-at b=cookie c=cookie-jar d=data q=disable
        D=dump-header f=fail F=form P=ftp-port G=get g=globoff I=head H=header h=help 0=http1
        i=include k=insecure 4=ipv4 6=ipv6 j=junk-session-cookies l=list-only L=location
        M=manual m=max-time n=netrc N=no-buffer o=output Z=parallel x=proxy U=proxy-user
        p=proxytunnel Q=quote r=range e=referer J=remote-header-name O=remote-name R=remote-time
        X=request S=show-error s=silent Y=speed-limit y=speed-time 2=sslv2 3=sslv3
        t=telnet-option z=time-cond 1=tlsv1 T=upload-file B=use-ascii u=user A=user-agent
        v=verbose V=version w=write-out
    """,
    "pip install": """
        r=requirement c=constraint e=editable t=target U=upgrade I=ignore-installed
        C=config-settings i=index-url f=find-links h=help v=verbose V=version q=quiet
    """,
    "tar": """
        A=catenate c=create d=diff r=append t=list u=update x=extract g=listed-incremental
        G=incremental n=seek S=sparse C=directory T=files-from X=exclude-from k=keep-old-files
        U=unlink-first W=verify O=to-stdout m=touch p=preserve-permissions s=preserve-order
        f=file F=info-script L=tape-length M=multi-volume b=blocking-factor B=read-full-records
        i=ignore-zeros H=format V=label a=auto-compress I=use-compress-program j=bzip2 J=xz
        z=gzip Z=compress h=dereference K=starting-file N=newer P=absolute-names l=check-links
        R=block-number v=verbose w=interactive
    """,
    "git worktree": "f=force n=dry-run",
    "git submodule": "f=force",
    "git reflog": "n=dry-run",
    "git remote": "n=dry-run v=verbose",
    "git log": "p=patch n=max-count",
    "git diff": "p=patch",
    "pip uninstall": "r=requirement y=yes",
    "npm, pnpm": """
        g=global D=save-dev E=save-exact O=save-optional f=force y=yes h=help v=version
    """,
    "yarn, bun": "D=dev E=exact g=global h=help v=version",
    "uv": "U=upgrade p=python q=quiet h=help V=version",
    "cargo": "p=package r=release F=features h=help V=version",
    "cargo publish": "n=dry-run",
    "docker, podman": "f=force",
    "docker run, podman run, docker exec, podman exec": """
        d=detach e=env i=interactive t=tty u=user v=volume p=publish w=workdir
    """,
    "docker rm, podman rm": "v=volumes",
    "docker build, podman build": "f=file t=tag",
    "docker system, docker image, docker volume, docker ps, podman system": "a=all",
    "docker compose, docker-compose": "f=file p=project-name d=detach v=volumes",
    "kubectl, oc": "n=namespace A=all-namespaces f=filename l=selector o=output h=help",
    "kubectl logs": "f=follow",
    "helm": "n=namespace f=values h=help",
    "gh": "R=repo h=help",
    "gh api": "X=method f=raw-field F=field H=header",
    "gh pr create": "B=base b=body F=body-file d=draft f=fill t=title",
    "gh pr merge": "d=delete-branch m=merge r=rebase s=squash",
    "rsync": "a=archive n=dry-run r=recursive v=verbose z=compress",
    "pytest": "x=exitfirst v=verbose q=quiet n=numprocesses h=help",
    "apt, apt-get": "y=yes s=dry-run",
    "sudo": "u=user E=preserve-env i=login",
    "ansible-playbook": "C=check i=inventory l=limit",
}
