"""`schema`: JSON Schemas, made from the models that read the files."""

import json
from typing import Literal

from pydantic import BaseModel

from paddle_matrix.config.matrix import Matrix
from paddle_matrix.results.model import Results

Subject = Literal["matrix", "results"]
_MODELS: dict[Subject, type[BaseModel]] = {"matrix": Matrix, "results": Results}


def schema(subject: Subject) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | _MODELS[subject].model_json_schema(), indent=1) + "\n"
