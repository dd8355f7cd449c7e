import pytest

MARKUP = '<img src=x onerror="window.hacked=1"></script><b>&amp;'


@pytest.fixture
def flawed(project):
    """One spec with a field of each kind: valid, misspelt, unreadable, wrong through a table, and missing."""
    project.write(
        "people.yaml",
        """
        object: Contact
        operation: insert
        source:
          columns: [First, Mail, Born, Origin, Job, Desk, Old Code]
        ignore: [Desk]
        tables:
          origins:
            values: {www: Wbe}
        require:
          has a first name: =NOT(ISBLANK([First]))
        fields:
          FirstName:
            value: =PROPER([First])
            note: Tidied on request.
          Emial: Mail
          Birthdate: Born
          LeadSource: =LOOKUP(origins, [Origin])
          Department: =LOOKUP(origins, [Origin])
          Title: =UPPER([Job]
        """,
    )
    return project


@pytest.fixture
def hostile(project):
    """Markup and spreadsheet formulas wherever a spec can hold text. Gives the markup."""
    project.write(
        "=1+1 & co.yaml",
        f"""
        object: Contact
        operation: insert
        source:
          columns: ['{MARKUP}', '@SUM(A1)', '#N/A']
        ignore: ['#N/A']
        tables:
          t:
            values: {{'=1+1': '{MARKUP}', '+1': '_x0041_'}}
        require:
          '{MARKUP}': =NOT(ISBLANK([{MARKUP}]))
        fields:
          LastName:
            value: =[{MARKUP}]
            note: '=HYPERLINK("x") {MARKUP}'
          Title: =LOOKUP(t, [{MARKUP}])
          '{MARKUP}': =1
        """,
    )
    return MARKUP
