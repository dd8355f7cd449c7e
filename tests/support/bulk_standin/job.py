"""One ingest job, from its settings to its three result files."""

from .csv_text import DELIMITERS, LINE_ENDINGS, read_rows, write_rows
from .ingest import Ingest
from .refusals import JobRefused, RowRefused
from .schema import is_key

CHOICES = {
    "operation": ("insert", "update", "upsert", "delete", "hardDelete"),
    "contentType": ("CSV",),
    "lineEnding": LINE_ENDINGS,
    "columnDelimiter": DELIMITERS,
}
DEFAULTS = {"contentType": "CSV", "lineEnding": "LF", "columnDelimiter": "COMMA"}


class Job:
    def __init__(self, org, job_id, settings):
        self.org = org
        self.settings = DEFAULTS | settings
        self.sobject = org.objects.get(str(settings.get("object")).lower())
        self._check_settings()
        self.dialect = self.settings["columnDelimiter"], self.settings["lineEnding"]
        self.status = {"id": job_id, "state": "Open", "numberRecordsProcessed": 0, "numberRecordsFailed": 0}
        self.upload = b""
        self.results = {}

    def _check_settings(self):
        if unknown := self.settings.keys() - {*CHOICES, "object", "externalIdFieldName", "assignmentRuleId"}:
            raise JobRefused(f"InvalidJob : Unrecognized key : {min(unknown)}")
        for name, choices in CHOICES.items():
            if self.settings.get(name) not in choices:
                raise JobRefused(f"InvalidJob : Invalid {name} : {self.settings.get(name)}")
        if not self.sobject:
            raise JobRefused(f"InvalidJob : Unable to find object : {self.settings.get('object')}")
        key = self.settings.get("externalIdFieldName") or ""
        if self.settings["operation"] != "upsert":
            if key:
                raise JobRefused("InvalidJob : An external ID is for upsert only")
        elif not is_key(self.sobject.field(key)):
            raise JobRefused(f"InvalidJob : Not an external ID or indexed field of {self.sobject.name} : {key}")

    def run(self, shuffle):
        names, saved, failed = [], [], []
        try:
            rows = read_rows(self.upload.decode(errors="replace"), *self.dialect)
            if not rows:
                raise JobRefused("InvalidBatch : No data was uploaded")
            names = rows.pop(0).cells
            ingest = Ingest(self.org, self.sobject, self.settings, names, rows)
        except JobRefused as refusal:
            self.status |= {"state": "Failed", "errorMessage": str(refusal)}
            unprocessed = self.upload.decode(errors="replace")
        else:
            saved, failed = _save_rows(ingest, rows)
            self.status |= {"state": "JobComplete", "numberRecordsProcessed": len(rows)}
            self.status["numberRecordsFailed"] = len(failed)
            unprocessed = write_rows([names], *self.dialect)
        shuffle(saved)
        shuffle(failed)
        self.results = {
            "successfulresults": write_rows([["sf__Id", "sf__Created", *names], *saved], *self.dialect),
            "failedresults": write_rows([["sf__Id", "sf__Error", *names], *failed], *self.dialect),
            "unprocessedrecords": unprocessed,
        }


def _save_rows(ingest, rows):
    saved, failed = [], []
    for row in rows:
        matched = None
        try:
            matched = ingest.match(row)
            saved.append([ingest.save(row, matched), "false" if matched else "true", *row.cells])
        except RowRefused as refusal:
            failed.append([matched or "", str(refusal), *row.cells])
    return saved, failed
