"""How the search ends, with a judge that goes by a script's text and runs nothing."""

from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pytest

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.passes import Passes
from paddle_matrix.tools.reduce.edits.passes.deletion import delete_statements
from paddle_matrix.tools.reduce.edits.probing import Recording
from paddle_matrix.tools.reduce.search.baseline import Baseline
from paddle_matrix.tools.reduce.search.shortest import shortest
from paddle_matrix.tools.reduce.search.trials import RunSettings, Trials
from tests.support.notes import Notes
from tests.support.records import environment
from tests.support.reducing import tree_of

CODE = "print('noise')\nprint('seeding')\nprint('more')\nprint('bug')"


@dataclass(frozen=True)
class TextJudge:
    trials: Trials
    accepts: object
    confirms: object
    settings: RunSettings = field(default_factory=RunSettings)
    symptom = required = None
    subject = SimpleNamespace(environment=environment("3.3.1"))

    def record(self, draft):
        return Recording(), 0.01


def has_bug(draft, *_):
    return "bug" in draft.text


def search(accepts=has_bug, confirms=has_bug, budget=600, monitor=None, jobs=1, **fields):
    draft = replace(Draft(tree_of(CODE)), **fields)
    with Trials(SimpleNamespace(jobs=jobs, monitor=monitor or Notes()), on_gpu=False) as trials:
        found = shortest(Baseline(TextJudge(trials, accepts, confirms), draft), str, budget)
    return found.draft, found.is_confirmed, found.stopped_by


@pytest.mark.parametrize("jobs", [1, 4])
def test_it_ends_with_what_the_judge_needs(jobs):
    draft, *ending = search(jobs=jobs, files=frozenset({"data.npy"}), arguments=("-v",))
    assert (draft.text, draft.files, draft.arguments) == ("print('bug')", frozenset(), ())
    assert ending == [True, None]


def test_an_edit_that_leaves_the_failure_to_chance_is_taken_back():
    def accepts(draft, seed):
        return has_bug(draft) and (seed != 4 or "seeding" in draft.text)

    draft, *ending = search(accepts)
    assert (draft.text, ending) == ("print('seeding')\nprint('bug')", [True, None])


def test_it_goes_back_to_a_version_that_fails_in_a_new_process():
    draft, *ending = search(confirms=lambda draft, *_: "more" in draft.text)
    assert ("more" in draft.text, ending) == (True, [True, None])


def test_it_refuses_a_script_of_which_no_version_does():
    with pytest.raises(InputError, match="in a new process"):
        search(confirms=lambda *_: False)


def test_after_the_budget_it_still_drops_files_and_confirms():
    def accepts(draft, seed):
        return "needed.npy" in draft.files

    draft, *ending = search(accepts, budget=-1, files=frozenset({"needed.npy", "noise.npy"}))
    assert (draft.text, draft.files, ending) == (CODE, {"needed.npy"}, [True, "budget"])


def test_a_stop_leaves_the_best_so_far_as_not_confirmed():
    monitor = Notes()

    def accepts(draft, seed):
        if "noise" not in draft.text and not has_bug(draft):
            monitor.stop()
        return has_bug(draft)

    draft, *ending = search(accepts, monitor=monitor)
    assert (has_bug(draft), ending) == (True, [False, "interrupt"])


@pytest.mark.parametrize(("losses", "ending"), [(2, [True, None]), (3, [False, "environment"])])
def test_only_an_environment_that_is_lost_again_and_again_ends_it(losses, ending):
    remaining = list(range(losses))

    def accepts(draft, seed):
        if remaining:
            raise Unavailable(f"The container is gone, {remaining.pop()}.")
        return has_bug(draft)

    draft, *seen = search(accepts)
    assert (has_bug(draft), seen) == (True, ending)


def test_a_pass_that_raises_is_left_out(monkeypatch):
    def faulty(draft, context):
        yield 1 / 0

    passes, monitor = Passes([faulty, delete_statements], []), Notes()
    monkeypatch.setattr("paddle_matrix.tools.reduce.search.shortest.EVERY_PASS", passes)
    assert search(monitor=monitor)[0].text == "print('bug')"
    assert sum("The pass `faulty` is left out" in note for note in monitor.notes) == 1
