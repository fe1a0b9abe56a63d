"""Remembers that an image has passed its self-check, which costs an import of Paddle."""

from paddle_matrix.execution.attempts import Attempt, AttemptCache
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes.base import Runtime
from paddle_matrix.runtimes.connection import guest_digest
from paddle_matrix.storage import Cache, digest


class KnownCheck:
    """The self-check of exactly this image, on this machine's CPU."""

    def __init__(self, runtime: Runtime, environment: str, cache: Cache) -> None:
        image = runtime.fingerprint(environment)
        self._key = image and digest("self-check", image, runtime.identity, guest_digest())
        self._attempts = AttemptCache(cache)

    def load(self) -> SelfCheck | None:
        attempt = self._attempts.load(self._key) if self._key else None
        return attempt.self_check if attempt else None

    def save(self, seen: SelfCheck) -> None:
        if self._key and not seen.problem:
            self._attempts.save(self._key, Attempt(Evidence(), b"", None, seen))
