"""One view of the specs for the people who approve them, as a page, a workbook or terminal text."""
