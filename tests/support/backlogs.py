"""Small backlogs for the stand-in runtime, and a repository of several issues."""

import re
from urllib.parse import parse_qs, urlsplit

from paddle_matrix.vocabulary import version_key
from tests.support.github import GitHubServer, user

REPOSITORY = "acme/widgets"
_ISSUES = f"/repos/{REPOSITORY}/issues"


def report(call, first="1", last="9", release="3.3.1", words="", message=None):
    """A report on `paddle.CALL`, which fails from the `first` release to the `last`."""
    message = message or f"The input of {call} was given with a rank that it does not support"
    code = f"import paddle\npaddle.{call}(paddle.ones([2]))  # fails {first} {last} {message}\n"
    return (
        f"# {call} fails\n\npaddle {release}. {words}\n\n```python\n{code}```\n\n"
        f"```\nValueError: {message}\n```\n"
    )


def as_the_code_says(seen):
    first, last, message = re.search(r"# fails (\S+) (\S+) (.*)", seen.source).groups()
    fails = version_key(first) <= version_key(seen.paddle) <= version_key(last)
    return message if fails else True


MIXED = {
    "live": report("abs"),
    "mended": report("add", last="2.6.2", release="2.6.2"),
    "regression": report("cos", first="3"),
    "never": report("exp", first="9"),
    "on-gpu": report("log", first="9", words="It happens on my V100 with CUDA 12.6."),
    "empty": "",
}


def groups_of(backlog):
    return {issue.name: issue.group for issue in backlog.issues}


class RepositoryServer(GitHubServer):
    """Has the issues that `add` has given it. `threads` holds the comments of each."""

    def __init__(self):
        super().__init__()
        self.issues, self.threads = {}, {}

    def add(self, number, body, **more):
        opening = {"number": number, "title": f"Bug {number}", "body": body, "labels": []}
        self.issues[number] = opening | {"user": user("reporter"), "updated_at": "then"} | more
        self.threads[number] = []

    def answer(self, method, target, sent):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        if path == _ISSUES:
            return self._listed({name: values[0] for name, values in query.items()})
        if (named := re.match(rf"{_ISSUES}/(\d+)", path)) and int(named[1]) in self.issues:
            self.path, number = named[0], int(named[1])
            self.issue, self.comments = self.issues[number], self.threads[number]
        return super().answer(method, target, sent)

    def _listed(self, query):
        labels = set(filter(None, query.get("labels", "").split(",")))
        found = [
            issue | {"comments": len(self.threads[number])}
            for number, issue in sorted(self.issues.items(), reverse=query["direction"] == "desc")
            if issue.get("state", "open") == query["state"] and labels <= set(issue["labels"])
        ]
        page, size = int(query.get("page", 1)), int(query["per_page"])
        following = "&".join(f"{k}={v}" for k, v in (query | {"page": page + 1}).items())
        link = {"Link": f'<{self.url}{_ISSUES}?{following}>; rel="next"'}
        return 200, link if page * size < len(found) else {}, found[(page - 1) * size : page * size]
