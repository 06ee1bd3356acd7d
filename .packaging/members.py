"""Make the bundle depend on the core and on every plugin in this repository."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Members(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        manifests = [root / "braindump_core/pyproject.toml", *root.glob("plugins/*/pyproject.toml")]
        metadata["dependencies"] = sorted(map(requirement, manifests))


def requirement(manifest: Path) -> str:
    project = tomllib.loads(manifest.read_text(encoding="utf-8"))["project"]
    if os.environ.get("BRAINDUMP_RELEASE"):  # A released wheel must hold no local path.
        return f"{project['name']}=={project['version']}"
    return f"{project['name']} @ {manifest.parent.as_uri()}"
