"""Which builds of Paddle there are, and which of them can be had, as planning asks it."""

from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.catalog.builds import Build, Catalog
from paddle_matrix.catalog.selection import select_releases
from paddle_matrix.errors import Unavailable


class Supply:
    """A catalogue that stays as it is. `provision.releases` extends this with what hosts have."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def select(self, text: str) -> list[str]:
        """The releases that a selector names, in order. Raises `ValueError`, with the remedy."""
        self.look_for(text)
        return select_releases(text, self.catalog.releases)

    def look_for(self, text: str) -> None:
        """Add to the catalogue what a selector may mean beyond it."""

    def name_wheels(self, text: str, folder: Path = Path(), python: str | None = None) -> str:
        """Add the wheels in the text of `--paddle`, and give it with their names in their place.

        Paths start at `folder`. `python` says which of a nightly's wheels to take.
        """
        return text

    def obstacle_to(self, build: Build) -> Unavailable | None:
        """Lock a build that awaits that. Says why, if it cannot be done."""
        return None

    def up_to_newest_at_hand(self, releases: Sequence[str]) -> list[str]:
        """`releases`, less the newest ones that cannot be had. The last of all is never lost."""
        return list(releases)
