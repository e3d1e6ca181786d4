"""Write a section into a folder, and never over a file that somebody else wrote or edited."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from srclib._files import write_atomically

OUR_NAMES = [
    "section.tex",
    *(f"table-{name}.tex" for name in ("data", "main", "ablation", "times", "accuracy")),
    *(f"figure-{name}.pdf" for name in ("ranks", "ratio", "noise")),
    "references.bib",
    "rows.csv",
    "times.csv",
]


class Output:
    """The folder of a section. It keeps a hash of every file that was ever written there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = folder / "fits" / "written.txt"
        self.record.parent.mkdir(parents=True, exist_ok=True)
        self.hashes = set(self.record.read_text().split()) if self.record.exists() else set()

    def check_nothing_is_edited(self) -> None:
        edited = [name for name in OUR_NAMES if self._is_edited(name)]
        if edited:
            raise FileExistsError(
                f"In {self.folder}, {edited} would be replaced, but hold somebody's own work. "
                "Rename or delete them, or choose another folder."
            )

    def write(self, files: Mapping[str, str | bytes]) -> None:
        self.check_nothing_is_edited()  # the fits may have taken hours
        contents = {
            name: content.encode() if isinstance(content, str) else content
            for name, content in files.items()
        }
        if self._is_edited("main.tex"):  # it holds no result, so the user's version stays true
            del contents["main.tex"]
        if self._is_edited("main.bbl") and self._is_edited("main.tex"):
            del contents["main.bbl"]
        self.hashes.update(map(_hash, contents.values()))
        write_atomically(self.record, "\n".join(sorted(self.hashes)).encode())
        for name, content in contents.items():
            write_atomically(self.folder / name, content)
        for name in set(OUR_NAMES) - contents.keys():  # such as an ablation that is gone
            (self.folder / name).unlink(missing_ok=True)

    def _is_edited(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and _hash(path.read_bytes()) not in self.hashes


def _hash(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends
