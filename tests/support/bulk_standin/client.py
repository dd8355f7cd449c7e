"""What tests hold: a running stand-in, and simple-salesforce pointed at it."""

import csv
import io
import threading
from dataclasses import dataclass
from pathlib import Path

import requests
from simple_salesforce import Salesforce
from simple_salesforce.exceptions import SalesforceMalformedRequest, SalesforceOperationError

from .csv_text import DELIMITERS
from .export import export
from .org import Org
from .refusals import JobRefused, RowRefused
from .server import TOKEN, Server
from .values import read_value


@dataclass
class Results:
    """A job's result files: their rows, and their text by the name that the sf CLI gives each."""

    successful: list
    failed: list
    unprocessed: list
    files: dict

    def write(self, folder):
        """Save the files, and return their paths in the order above."""
        for name, text in self.files.items():
            Path(folder, name).write_bytes(text.encode())
        return [Path(folder, name) for name in self.files]


class PlainHttp(requests.adapters.HTTPAdapter):
    """simple-salesforce always asks for https."""

    def send(self, request, **options):
        request.url = request.url.replace("https://", "http://", 1)
        return super().send(request, **options)


class BulkStandIn:
    """An empty org with the objects in a folder of describes. `seed` fixes the order of result rows."""

    def __init__(self, describe_folder, seed=0):
        self._org = Org(describe_folder)
        self._seed = seed
        self.recycle_bin = self._org.recycle_bin

    def __enter__(self):
        self._server = Server(self._org, self._seed)
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.005}, daemon=True).start()
        address = f"127.0.0.1:{self._server.server_port}"
        session = requests.Session()
        session.trust_env = False  # A proxy must not see loopback requests.
        session.adapters.clear()
        session.mount(f"https://{address}/", PlainHttp())
        self.salesforce = Salesforce(instance=address, session_id=TOKEN, session=session)
        return self

    def __exit__(self, *_):
        self.salesforce.session.close()
        self._server.shutdown()
        self._server.server_close()

    def load(self, job, csv_path):
        """Run one job through simple-salesforce. Raises JobRefused if it fails as a whole.

        The client's `upsert()` and its kin write their own job JSON and rewrite the CSV's quotes and line
        endings, which would hide faults. The steps beneath them send both untouched.
        """
        try:
            created = self.salesforce.restful("jobs/ingest", method="POST", json=job)
        except SalesforceMalformedRequest as error:
            raise JobRefused(error.content[0]["message"]) from None
        bulk, job_id = getattr(self.salesforce.bulk2, created["object"]), created["id"]
        steps = bulk._client
        steps.upload_job_data(job_id, Path(csv_path).read_bytes().decode())
        steps.close_job(job_id)
        try:
            steps.wait_for_job(job_id, is_query=False, wait=0)
        except SalesforceOperationError:
            raise JobRefused(steps.get_job(job_id, is_query=False)["errorMessage"]) from None
        files = {
            f"{job_id}-success-records.csv": bulk.get_successful_records(job_id),
            f"{job_id}-failed-records.csv": bulk.get_failed_records(job_id),
            f"{job_id}-unprocessed-records.csv": bulk.get_unprocessed_records(job_id),
        }
        delimiter = DELIMITERS[created["columnDelimiter"]]
        rows = [list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)) for text in files.values()]
        return Results(*rows, files)

    def seed(self, object_name, **cells):
        """Store a record, or change the one with this `Id`, past the rules for saving. Returns its Id.

        Values are text as in a load file, or None.
        """
        sobject = self._org.objects[object_name.lower()]
        values = {}
        for name, cell in cells.items():
            if not (field := sobject.field(name)):
                raise KeyError(name)
            values[field["name"]] = read_value(field, cell) if cell else None
        record = (self._org.tables[sobject.name].get(values.get("Id")) or self._org.fresh_record(sobject)) | values
        self._org.store(sobject, record)
        return record["Id"]

    def records(self, object_name):
        """Copies, oldest first, with every field: str, bool, int, Decimal, date, datetime, time or None."""
        return [dict(record) for record in self._org.tables[object_name].values()]

    def record(self, object_name, **values):
        """The one record that has these values."""
        (found,) = (row for row in self.records(object_name) if all(row[name] == values[name] for name in values))
        return found

    def fail_rows(self, object_name, predicate, code="UNABLE_TO_LOCK_ROW", message="record is locked", fields=()):
        """Until `lift_failures`, fail each row whose cells, by header, satisfy the predicate."""

        def failure(name, cells):
            if name == object_name and predicate(cells):
                raise RowRefused(code, message, *fields)

        self._org.failures.append(failure)

    def lift_failures(self):
        self._org.failures.clear()

    def export(self, soql):
        """CSV text for `SELECT ... FROM ... [WHERE a = 'x' AND b != null] [ORDER BY a]`."""
        return export(self._org, soql)
