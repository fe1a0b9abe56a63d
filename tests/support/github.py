"""GitHub's REST API for issues, on the loopback interface, as its documentation describes it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ISSUE = "https://github.com/acme/widgets/issues/7"
ISSUE_PATH = "/repos/acme/widgets/issues/7"
WORKFLOW = {"login": "github-actions[bot]", "type": "Bot"}


def user(login):
    return {"login": login, "type": "User"}


class GitHubServer:
    """Has one issue, at `path`. `answers[path]` lists the next answers there, ahead of the usual.

    Each is a status, headers and content. `requests` lists each method, path and Authorization.
    """

    def __init__(self):
        self.issue = {"title": "A bug", "body": None, "user": user("reporter"), "html_url": ISSUE}
        self.path, self.comments, self.answers, self.requests = ISSUE_PATH, [], {}, []
        self.token_owner = WORKFLOW
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = self.next_page_at = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def comment(self, author, body):
        number = len(self.comments) + 1
        page = f"{ISSUE}#issuecomment-{number}"
        self.comments.append({"id": number, "user": author, "body": body, "html_url": page})
        return self.comments[-1]

    def answer(self, method, target, sent):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        if self.answers.get(path):
            return self.answers[path].pop(0)
        edited = re.fullmatch(rf"{self.path.rpartition('/')[0]}/comments/(\d+)", path)
        if len(sent.get("body", "")) > 65536:
            return 422, {}, {"message": "Validation Failed"}
        if (method, path) == ("GET", self.path):
            return 200, {}, self.issue | {"comments": len(self.comments)}
        if (method, path) == ("GET", f"{self.path}/comments"):
            return self._page(path, **{name: int(values[0]) for name, values in query.items()})
        if (method, path) == ("POST", f"{self.path}/comments"):
            return 201, {}, self.comment(self.token_owner, sent["body"])
        if method == "GET" and edited and int(edited[1]) <= len(self.comments):
            return 200, {}, self.comments[int(edited[1]) - 1]
        if method == "PATCH" and edited:
            self.comments[int(edited[1]) - 1] |= sent
            return 200, {}, self.comments[int(edited[1]) - 1]
        if path == "/user" and self.token_owner == WORKFLOW:
            return 403, {}, {"message": "Resource not accessible by integration"}
        return (
            (200, {}, self.token_owner) if path == "/user" else (404, {}, {"message": "Not Found"})
        )

    def _page(self, path, per_page=30, page=1):
        link = f'<{self.next_page_at}{path}?per_page={per_page}&page={page + 1}>; rel="next"'
        headers = {"Link": link} if page * per_page < len(self.comments) else {}
        return 200, headers, self.comments[(page - 1) * per_page : page * per_page]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.owner
        server.requests.append((self.command, self.path, self.headers["Authorization"]))
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, headers, content = server.answer(self.command, self.path, sent)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def log_message(self, *_):
        pass
