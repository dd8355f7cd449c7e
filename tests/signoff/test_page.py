"""The page, opened from its file in headless Chromium."""

import json
import shutil

import pytest

from support.public import DATA, REPOSITORY, needs_public_data

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
# For each wire, the names at its ends, found by where it is drawn.
WIRES = """() => [...document.querySelectorAll("path")].map((wire) => [0, 1].map((end) => {
  const point = wire.getPointAtLength(end * wire.getTotalLength()).matrixTransform(wire.getScreenCTM());
  const x = point.x + (end ? 5 : -5);
  return [...document.querySelectorAll(".node")].filter((node) => {
    const box = node.getBoundingClientRect();
    return box.left < x && x < box.right && Math.abs((box.top + box.bottom) / 2 - point.y) < 2;
  }).map((node) => node.textContent).join();
}))"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=[*FLAGS.split(), "--disable-sync"])


@pytest.fixture
def show(browser, project):
    """Opens the project's page. Any other request, script error or refusal by the browser fails the test."""
    surprises = []

    def show(*arguments, **options):
        project.mapc("doc", *arguments)
        url = (project.folder / "signoff" / "mapping.html").as_uri()
        page = browser.new_context(offline=True, viewport={"width": 1366, "height": 768}, **options).new_page()
        page.on("request", lambda request: request.url == url or surprises.append(request.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto(url)
        return page

    yield show
    for context in browser.contexts:
        context.close()
    assert surprises == []


def shown(page):
    return page.locator(".fields tbody tr:visible").evaluate_all("rows => rows.map((row) => row.dataset.name)")


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def test_the_example_reads_without_scripts(show):
    page = show(REPOSITORY / "specs", java_script_enabled=False)
    assert page.locator("#order tbody a").all_inner_texts() == ["accounts", "contacts", "opportunities", "tasks"]
    text = page.locator("#s1").inner_text()
    for words in ("master for fax", "a blank clears it", "five digits", "Maschinenbau", "Changed By", '<> "gelöscht"'):
        assert words in text
    assert not page.locator("#filters").is_visible()


def test_filters_agree_with_the_terminal(flawed, show):
    page = show()
    for choice in ("all", "mapped", "unmapped", "valid", "invalid"):
        page.get_by_label(choice.capitalize(), exact=True).check()
        for required, search in [(False, ""), (True, ""), (False, "ORIGIN")]:
            page.get_by_label("Required").set_checked(required)
            page.get_by_role("searchbox").fill(search)
            flags = [f"--{choice}"] * (choice != "all") + ["--required"] * required + ["--search", search]
            expected = json.loads(flawed.mapc("fields", "people", "--format", "json", *flags).stdout)
            assert shown(page) == [row["name"] for row in expected]
    assert page.locator("#count").inner_text() == "1 of 29 fields"


def test_messages_and_columns(flawed, show):
    page = show()
    assert "Not ready for sign-off" in page.locator("header").inner_text()
    assert "did you mean Email?" in page.locator("[data-name=Emial] .message").inner_text()
    assert "needs LastName" in page.locator("[data-name=LastName] .message").inner_text()
    assert page.locator(".left-out dd").all_inner_texts() == ["Old Code", "Desk"]


def test_search_finds_table_entries_or_says_that_nothing_matches(flawed, show):
    page = show()
    page.get_by_role("searchbox").fill("www")
    assert shown(page) == []
    assert page.locator(".part:visible h3").all_inner_texts() == ["Table origins"]
    page.get_by_role("searchbox").fill("zzz")
    page.get_by_role("button", name="Clear").click()
    assert len(shown(page)) == 29


def test_the_keyboard_alone_will_do(flawed, show):
    page = show()
    press = page.keyboard.press
    press("/")
    page.keyboard.type("born")
    assert shown(page) == ["Birthdate"]
    for key in ("Escape", "Tab", "ArrowRight"):
        press(key)
    assert len(shown(page)) == 6
    stops = []
    for _ in range(6):
        press("Tab")
        stops.append(focused(page).strip())
    assert stops == ["", "Emial", "LeadSource", "Title", "LastName", "FirstName"]
    for key in ("End", "ArrowUp", "ArrowLeft"):
        press(key)
    assert focused(page) == "Origin"
    assert page.locator(".field.traced").all_inner_texts() == ["LeadSource", "Department"]
    press("ArrowRight")
    press("Enter")
    assert page.locator("tr:target").get_attribute("data-name") == "LeadSource"


def test_a_link_to_a_hidden_field_lifts_the_filter(flawed, show):
    page = show()
    page.get_by_label("Mapped", exact=True).check()
    page.get_by_role("link", name="LastName").click()
    assert page.locator("tr:target").is_visible()


def test_a_filtered_print_says_so(flawed, show):
    page = show()
    page.get_by_label("Valid", exact=True).check()
    page.emulate_media(media="print")
    visible = [name for name in ("nav", "#filters", "#partial", ".signature") if page.locator(name).is_visible()]
    assert visible == ["#partial", ".signature"]


def test_markup_stays_text(hostile, show):
    page = show()
    assert page.locator("img, b").count() == 0
    assert page.locator("script").count() == 1
    for place in (".note", ".entries", ".node.column", ".node.field", ".chip", "dt", ".attention", "td .message"):
        assert any(hostile in text for text in page.locator(place).all_inner_texts()), place
    page.get_by_role("searchbox").fill(hostile)
    assert shown(page) == ["LastName", "Title", hostile]


@needs_public_data
def test_the_picture_of_100_real_fields_is_true_and_legible(project, show):
    folder = DATA / "describes" / "cumulusci-person-accounts"
    described = json.loads((folder / "Account.json").read_bytes())["fields"]
    names = [each["name"] for each in described if each["createable"]][:100]
    reads = {
        name: [f"Column {at}", *["Kind"] * (at % 3 == 0), *["Zone"] * (at % 7 == 0)] for at, name in enumerate(names)
    }
    columns = sorted({column for each in reads.values() for column in each})
    lines = "".join(
        f"  {name}: =BLANKVALUE({', '.join(f'[{c}]' for c in each)}, NULL)\n" for name, each in reads.items()
    )
    project.write("wide.yaml", f"object: Account\noperation: insert\nsource: {{columns: {columns}}}\nfields:\n{lines}")
    page = show("--describe", folder)
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        assert sorted(page.evaluate(WIRES)) == sorted([column, name] for name in names for column in reads[name])
        assert page.locator(".node").evaluate_all("all => all.filter((n) => n.scrollWidth > n.clientWidth).length") == 0
        assert page.locator(".cluster").evaluate_all("all => Math.max(...all.map((c) => c.offsetHeight))") < 600
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
