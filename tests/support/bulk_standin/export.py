"""Answers a simple SOQL query with CSV, spelled as an org spells it. Any other query is a ValueError."""

import re
from datetime import datetime, time
from decimal import Decimal

from .csv_text import write_rows
from .schema import is_polymorphic

QUERY = re.compile(r"SELECT (.+?) FROM (\w+)(?: WHERE (.+?))?(?: ORDER BY ([\w.]+))?", re.I)
SELECTED = re.compile(r" ?(?:TYPEOF (\w+) (WHEN .+?) END|([\w.]+)) ?(?:,(?=.)|$)", re.I)
BRANCH = re.compile(r"WHEN (\w+) THEN (\w+(?: ?, ?\w+)*) ?", re.I)
CONDITION = re.compile(r"([\w.]+) ?(!?=) ?(?:'([^']*)'|(null|true|false))", re.I)
# Without TYPEOF, a polymorphic relationship offers only what its parents have in common.
COMMON_FIELDS = {"id", "type", "name", "firstname", "lastname", "email", "username", "alias", "isactive"}


def export(org, soql):
    selected, name, where, order = _whole(QUERY, " ".join(soql.split())).groups()
    sobject = _known(org.objects.get(name.lower()), name)
    columns = {}
    for relationship, branches, path in _each(SELECTED, selected):
        if path in columns:
            raise ValueError(f"duplicate field selected: {path}")
        columns |= {path: _reader(org, sobject, path)} if path else _typeof(org, sobject, relationship, branches)
    records = list(org.tables[sobject.name].values())
    for condition in re.split("(?i) AND ", where) if where else []:
        path, operator, text, word = _whole(CONDITION, condition).groups()
        read, wanted = _reader(org, sobject, path), (text or "" if word is None else word.lower().replace("null", ""))
        records = [record for record in records if (spell(read(record)).lower() == wanted.lower()) == (operator == "=")]
    if order:
        read = _reader(org, sobject, order)
        records.sort(key=lambda record: (read(record) is not None, read(record)))
    return write_rows([columns, *([spell(read(record)) for read in columns.values()] for record in records)])


def spell(value):
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case datetime():
            return f"{value:%Y-%m-%dT%H:%M:%S}.000+0000"
        case time():
            return value.isoformat("milliseconds") + "Z"
        case Decimal():
            return _java_double(float(value))
    return str(value)


def _java_double(number):
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def _reader(org, sobject, path):
    """A function from a record to the value at `Field` or `Relationship.Field`."""
    first, _, rest = path.partition(".")
    if not rest:
        name = _known(sobject.field(first), path)["name"]
        return lambda record: record[name]
    link = _known(sobject.relationship(first), path)
    if is_polymorphic(link):
        _known(rest.lower() in COMMON_FIELDS, path)
        parents = [org.objects[name.lower()] for name in link["referenceTo"] if name in org.tables]
        if rest.lower() == "type":
            return _through(org, link, {parent.name: lambda _, name=parent.name: name for parent in parents})
        parents = [parent for parent in parents if parent.field(rest)]
    else:
        parents = [_known(org.objects.get(link["referenceTo"][0].lower()), path)]
    return _through(org, link, {parent.name: _reader(org, parent, rest) for parent in parents})


def _typeof(org, sobject, relationship, branches):
    link = _known(sobject.relationship(relationship), relationship)
    readers = {}
    for name, fields in _each(BRANCH, branches):
        parent = _known(is_polymorphic(link) and name in link["referenceTo"] and org.objects.get(name.lower()), name)
        for field in re.findall(r"\w+", fields):
            readers.setdefault(f"{relationship}.{field}", {})[parent.name] = _reader(org, parent, field)
    return {path: _through(org, link, by_object) for path, by_object in readers.items()}


def _through(org, link, readers):
    def read(record):
        sobject, parent = org.find(record[link["name"]])
        return readers[sobject.name](parent) if parent and sobject.name in readers else None

    return read


def _each(pattern, text):
    while text:
        match = _known(pattern.match(text), text)
        yield match.groups()
        text = text[match.end() :]


def _whole(pattern, text):
    return _known(pattern.fullmatch(text), text)


def _known(thing, text):
    if not thing:
        raise ValueError(f"the stand-in cannot query {text!r}")
    return thing
