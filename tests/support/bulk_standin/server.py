"""The HTTP face of the ingest API, on a free loopback port."""

import json
import random
import re
from http.server import BaseHTTPRequestHandler, HTTPServer

from .ids import new_id
from .job import Job
from .refusals import JobRefused

TOKEN = "made-up-token"
ROUTE = re.compile(r"/services/data/v\d+\.0/jobs/ingest(?:/(\w+))?(?:/(\w+))?/?")


class Server(HTTPServer):
    def __init__(self, org, seed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.org = org
        self.jobs = {}
        self.shuffle = random.Random(seed).shuffle

    def answer(self, method, job_id, part, body):
        """A status, and either JSON data or CSV text."""
        if (method, job_id) == ("POST", None):
            job_id = new_id("750", len(self.jobs) + 1)
            self.jobs[job_id] = Job(self.org, job_id, json.loads(body))
            part, method = None, "GET"
        if not (job := self.jobs.get(job_id)):
            return _error(404, "NOT_FOUND", "no such job")
        if method != "GET" and job.status["state"] != "Open":
            raise JobRefused("InvalidJobState : The job is not open")
        match method, part:
            case "PUT", "batches":
                job.upload = body
                return 201, ""
            case "PATCH", None if json.loads(body) == {"state": "UploadComplete"}:
                job.run(self.shuffle)
                return 200, job.settings | {"id": job_id, "state": "UploadComplete"}
            case "PATCH", None if json.loads(body) == {"state": "Aborted"}:
                job.status["state"] = "Aborted"
                return 200, job.settings | job.status
            case "GET", None:
                return 200, job.settings | job.status
            # The guide spells it `unprocessedrecords`, and simple-salesforce `unprocessedRecords`.
            case "GET", str() if part.lower() in job.results:
                return 200, job.results[part.lower()]
        return _error(404, "NOT_FOUND", "no such resource")


class Handler(BaseHTTPRequestHandler):
    def _respond(self):
        status, content = self._answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        is_csv = isinstance(content, str)
        body = (content if is_csv else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/csv; charset=UTF-8" if is_csv else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = _respond

    def _answer(self, body):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return _error(401, "INVALID_SESSION_ID", "Session expired or invalid")
        if not (route := ROUTE.fullmatch(self.path)):
            return _error(404, "NOT_FOUND", "no such resource")
        try:
            return self.server.answer(self.command, *route.groups(), body)
        except JobRefused as refusal:
            return _error(400, str(refusal).split()[0].upper(), str(refusal))

    def log_message(self, *_):
        """Keep requests out of the tests' output."""


def _error(status, code, message):
    return status, [{"errorCode": code, "message": message}]
