"""The base of every validated record."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def revised(self, **fields: object) -> Self:
        """A copy with other values in some fields. Unlike `model_copy`, it refuses a wrong name."""
        if unknown := fields.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=fields)
