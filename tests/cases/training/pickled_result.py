import dataclasses
import datetime
import pickle

from task import Trainer


@dataclasses.dataclass
class Result:
    losses: list
    finished: datetime.datetime


with open("result.pkl", "wb") as stream:
    pickle.dump(Result(list(Trainer().losses()), datetime.datetime.now()), stream)
