"""Spares a suite one new process for each test whose fixture ends the process every time."""

from dataclasses import replace

from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.results.evidence import TestEnd

_ENDINGS_TO_BELIEVE = 3


class FatalFixtures:
    """The fixtures that have ended several processes in the same way, and never been set up."""

    def __init__(self) -> None:
        self._endings: dict[str, list[Attempt]] = {}
        self._survived: set[str] = set()

    @property
    def keys(self) -> list[str]:
        return sorted(key for key in self._endings if self._is_fatal(key))

    def note_ending(self, attempt: Attempt) -> None:
        """Take the attempt of a test in which a process has ended."""
        if attempt.evidence.test and (key := attempt.evidence.test.fixture):
            self._endings.setdefault(key, []).append(attempt)

    def result_of(self, attempt: Attempt) -> Attempt:
        """A test's own result, or the one that it inherits because it needs a fatal fixture."""
        test = attempt.evidence.test
        self._survived.update(test.survived if test else ())
        if not test or test.fixture not in self._endings:
            return attempt
        last = self._endings[test.fixture][-1]
        assert last.evidence.test
        ending = TestEnd(id=test.id, fixture=test.fixture, inherited_from=last.evidence.test.id)
        evidence = last.evidence.model_copy(update={"test": ending, "seconds": 0})
        return replace(last, evidence=evidence)

    def _is_fatal(self, key: str) -> bool:
        endings = [attempt.evidence for attempt in self._endings[key]]
        is_alike = len({(ending.exit_code, ending.killed) for ending in endings}) == 1
        return is_alike and len(endings) >= _ENDINGS_TO_BELIEVE and key not in self._survived
