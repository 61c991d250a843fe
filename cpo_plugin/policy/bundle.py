"""One bundle file: its header at once, its policies when they are needed."""

import os
from typing import Any

from cpo_plugin.policy.compiler import PolicyCompiler
from cpo_plugin.policy.document import Document, Invalid
from cpo_plugin.policy.model import Policy, Source
from cpo_plugin.policy.syntax import BundleFile
from cpo_plugin.system.errors import describe


class BundleDocument(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.name = os.path.splitext(os.path.basename(source.path))[0]
        self.header = self.read((), self.data, BundleFile) or BundleFile()

    @property
    def ids(self) -> list[str]:
        return [f"{self.name}/{table.get('id')}" for table in self.header.policy]

    def compile(self, project: str, overrides: dict[str, Any] | None = None) -> list[Policy]:
        """The policies that could be read. Whether all is well, `faults` says."""
        compiler = PolicyCompiler(self, self.name, self.header.options | (overrides or {}), project)
        policies: dict[str, Policy] = {}
        for index, table in enumerate(self.header.policy):
            with self.at(("policy", index, "id")):
                try:
                    policy = compiler.compile(index, table)
                except Exception as error:
                    # As a fault in this file, it leaves the user free to edit the file.
                    raise Invalid(f"CPO can't read this policy ({describe(error)}).") from error
                if policy and policies.setdefault(policy.id, policy) is not policy:
                    raise Invalid(f'two policies have the id "{table["id"]}". Rename one.')
        return list(policies.values())
