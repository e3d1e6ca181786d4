"""Write all of a file or nothing."""

import uuid
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """A kill leaves the old file or the new one, and never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".srclib-{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
