"""A loopback server that can misbehave, and archives for it to serve."""

import base64
import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Server:
    """`faults[path]` lists what goes wrong with the next requests, one entry for each.

    A fault is a status, a status paired with its Retry-After, or a word that `_send_file` knows.
    With `has_etags`, it marks each version of a file, and honours If-Range.
    With `login` set to `user:password`, it refuses any other. `logins` lists those it was sent.
    """

    def __init__(self, tls=None):
        self.files, self.faults, self.requests = {}, {}, []
        self.login, self.logins, self.redirects = None, [], {}
        self.stalls_ended, self.has_etags = 0, False
        self.released = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"

    def publish(
        self, name, version, *requires, tag="py3-none-any", hashed=True, uploaded=None, files=None
    ):
        """Add a wheel, with an absolute link on its page, as an index does. Gives its name."""
        file, info = f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
        fields = [f"Name: {name}", f"Version: {version}"]
        fields += (f"Requires-Dist: {requirement}" for requirement in requires)
        metadata = "\n".join(["Metadata-Version: 2.1", *fields, ""])
        data = zip_of(
            {f"{info}/METADATA": metadata, f"{info}/RECORD": "", f"{info}/WHEEL": ""}
            | (files or {})
        )
        return self._list(name, file, data, hashed, uploaded)

    def publish_source(self, name, version, files, suffix=".tar.gz", hashed=True, uploaded=None):
        """Add a source archive with these texts in its one folder. Gives its name."""
        inside = {f"{name}-{version}/{path}": text.encode() for path, text in files.items()}
        data = zip_of(inside) if suffix == ".zip" else tar_of(inside)
        return self._list(name, f"{name}-{version}{suffix}", data, hashed, uploaded)

    def _list(self, name, file, data, hashed, uploaded):
        fragment = f"#sha256={hashlib.sha256(data).hexdigest()}" * hashed
        date = f' data-upload-time="{uploaded}T00:00:00Z"' if uploaded else ""
        link = f'<a href="{self.url}/{file}{fragment}"{date}>{file}</a>'
        self.files[f"/{file}"] = data
        for page in {f"/{name}/", f"/{name.replace('_', '-')}/"}:
            self.files[page] = self.files.get(page, b"") + link.encode()
        return file

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        """uv asks whether ranges are served. On this answer it fetches the whole file."""
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        server, path = self.server.owner, unquote(self.path)
        encoded = self.headers.get("Authorization", "").removeprefix("Basic ")
        server.logins.append(login := base64.b64decode(encoded).decode() or None)
        if server.login not in (None, login):
            return self.send_error(401)
        if path in server.redirects:
            self.send_response(302)
            self.send_header("Location", server.redirects[path])
            self.send_header("Content-Length", "0")
            return self.end_headers()
        return self._send_file(server, path)

    def _send_file(self, server, path):
        wanted = self.headers.get("Range")
        server.requests.append((path, wanted))
        fault = (server.faults.get(path) or [None]).pop(0)
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            return self.end_headers()
        if fault == "silence":
            return server.released.wait(60)
        if fault == "hangs up":
            return None
        if isinstance(fault, int) or path not in server.files:
            return self.send_error(fault or 404)
        data = server.files[path]
        data = data[::-1] if fault == "other bytes" else data
        etag = f'"{hashlib.sha256(data).hexdigest()}"'
        resumes = wanted and fault != "ignores range" and self.headers.get("If-Range", etag) == etag
        start = int(wanted[6:-1]) if resumes else 0
        if start >= len(data):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if server.has_etags:
            self.send_header("ETag", etag)
        self.send_header("Content-Length", str(len(data) - start))
        self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Type", "text/html" if path.endswith("/") else "binary/file")
        self.end_headers()
        self.wfile.write(
            data[start : len(data) // 2] if fault in ("cut", "stall") else data[start:]
        )
        if fault == "stall":
            self.wfile.flush()
            server.released.wait(60)
            server.stalls_ended += 1
        return None

    def log_message(self, *_):
        pass


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def tar_of(files, compression="gz"):
    """A `str` value is the target of a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def deb_of(files):
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": b"odd",
        "data.tar.xz": tar_of(files, "xz"),
    }
    return b"!<arch>\n" + b"".join(
        f"{name:<48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def source_files(name, version, *requires, first="", build_requires=()):
    """A project whose own backend runs the code `first`, and then makes a wheel of one module."""
    module = name.replace("-", "_")
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    fields += (f"Requires-Dist: {requirement}" for requirement in requires)
    contents = {
        f"{module}.py": f"VERSION = {version!r}",
        f"{module}-{version}.dist-info/METADATA": "\n".join(fields),
    }
    backend = f"""
import os, socket, subprocess, zipfile
{first}
def build_wheel(folder):
    name = "{module}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        for path, text in {contents!r}.items():
            wheel.writestr(zipfile.ZipInfo(path), text)
    return name
"""
    system = f"requires = {list(build_requires)}\nbuild-backend = 'own'\nbackend-path = ['.']"
    return {"pyproject.toml": f"[build-system]\n{system}", "own.py": backend}
