"""A stand-in for GitHub: the comments of one pull request, and a runner for a workflow's steps.

The API follows docs.github.com/rest/issues/comments. `gh` speaks plain HTTP to the host
github.localhost, and reaches the stand-in as its proxy.
"""

import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

REPOSITORY, NUMBER, BOT = "acme/sites", 7, "github-actions[bot]"
MOST_CHARACTERS = 65_536


class Api(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.comments, self.head = [], ""

    def add(self, login, body):
        comment = {"id": 3_000_000_000 + len(self.comments), "user": {"login": login}, "body": body}
        self.comments.append(comment)
        return comment

    def answer(self, method, url, access, body):
        """`access` is what the token may do with pull requests."""
        path = url.path.removeprefix(f"/repos/{REPOSITORY}/")
        if access not in (("read", "write") if method == "GET" else ("write",)):
            return 403, {"message": "Resource not accessible by integration"}
        if method != "GET" and not 0 < len(body["body"]) <= MOST_CHARACTERS:
            return 422, {"message": "Validation Failed"}
        if (method, path) == ("GET", f"pulls/{NUMBER}"):
            return 200, {"head": {"sha": self.head}}
        if (method, path) == ("GET", f"issues/{NUMBER}/comments"):
            query = dict(parse_qsl(url.query))
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            following = url._replace(query=f"per_page={size}&page={page + 1}").geturl()
            links = [f'<{following}>; rel="next"'] if self.comments[page * size :] else []
            return 200, self.comments[(page - 1) * size :][:size], *links
        if (method, path) == ("POST", f"issues/{NUMBER}/comments"):
            return 201, self.add(BOT, body["body"])
        for comment in self.comments:
            if (method, path) == ("PATCH", f"issues/comments/{comment['id']}"):
                comment["body"] = body["body"]
                return 200, comment
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        access = self.headers.get("Authorization", "").removeprefix("token ")
        status, answer, *links = self.server.answer(self.command, urlsplit(self.path), access, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        for link in links:
            self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


class Run:
    """Runs every `run` step but the installation, in a checkout that is there already."""

    def __init__(self, workflow, checkout, folder, api, commit, source=REPOSITORY):
        self.failed, self.artifacts = [], {}
        self._summary, self._is_fork = folder / "summary", source != REPOSITORY
        self._context = {
            "github.repository": REPOSITORY,
            "github.event.pull_request.number": str(NUMBER),
            "github.event.pull_request.head.sha": commit,
            "github.event.pull_request.head.repo.full_name": source,
        }
        document = yaml.safe_load(workflow.read_text())
        self._environment = document["env"] | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "GH_HOST": "github.localhost",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{api.server_port}"),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "1",
            "GITHUB_SERVER_URL": "https://github.com",
            "GITHUB_STEP_SUMMARY": str(self._summary),
        }
        self._summary.touch()
        for name, job in document["jobs"].items():
            if self._holds(job):
                (temporary := folder / name).mkdir()
                self._job(name, job, checkout, temporary)

    @property
    def summary(self):
        return self._summary.read_text()

    def _job(self, name, job, checkout, temporary):
        access = job["permissions"].get("pull-requests", "none")
        token = "read" if self._is_fork and access == "write" else access
        self._context |= {"github.token": token, "runner.temp": str(temporary)}
        folder, earlier = temporary, len(self.failed)
        for step in job["steps"]:
            if not (self._holds(step) if "if" in step else len(self.failed) == earlier):
                continue
            action = step.get("uses", "").partition("@")[0]
            if action == "actions/checkout":
                folder = checkout
            elif action == "actions/upload-artifact":
                path = Path(self._filled(step["with"]["path"]))
                self.artifacts[step["with"]["name"]] = path.read_text()
            elif not action and step["name"] != "Install":
                self._step(step, folder, temporary)
        for key, value in job.get("outputs", {}).items():
            self._context[f"needs.{name}.outputs.{key}"] = self._filled(value)

    def _step(self, step, folder, temporary):
        assert "${{" not in step["run"], "a value belongs in `env`, where it cannot become code"
        (outputs := temporary / "outputs").write_text("")
        own = {key: self._filled(value) for key, value in step.get("env", {}).items()}
        own |= {"RUNNER_TEMP": str(temporary), "GITHUB_OUTPUT": str(outputs)}
        options = ["-eo", "pipefail"] if step.get("shell") == "bash" else ["-e"]
        command = ["bash", *options, "-c", step["run"]]
        if subprocess.run(command, cwd=folder, env=self._environment | own, check=False).returncode:
            self.failed.append(step["name"])
        for line in outputs.read_text().splitlines():
            key, _, value = line.partition("=")
            self._context[f"steps.{step['id']}.outputs.{key}"] = value

    def _filled(self, text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: self._context.get(found[1], ""), text)

    def _holds(self, part):
        """Knows `!cancelled()`, `&&`, `==` and a value that is not empty."""
        if "if" not in part:
            return True
        first, *terms = part["if"].strip("${} ").split(" && ")
        assert first == "!cancelled()"
        sides = ([self._context.get(name) for name in term.split(" == ")] for term in terms)
        return all(values[0] and values[0] == values[-1] for values in sides)
