"""The views in a real Chromium, in a JupyterLab started by `studio lab`."""

import base64
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from studio.views.files import write
from tests.browser import Lab, launch, run_all, write_notebook
from tests.views.records import HOSTILE, revised

pytestmark = pytest.mark.browser
NAME = 'end"] <img src=x onerror=hacked=1> `**a**` $$x$$ %%{init}%% #; direction TB'
CELLS = [
    "from studio import Agency, Agent, Explorer, ScriptedModel\nfrom studio.views.diagrams import sequence",
    "Explorer(Agency.load().but(director={'needs_approval': 'scene_planner'}))",
    f"""team = Agency(Agent({NAME!r}, "Answer.", model=ScriptedModel([{HOSTILE!r}])))
run = team.run("<script>hacked=1</script>")
Explorer(team, run.thread_id)""",
    "run",
    "team",
    "sequence(run.record)",
]


@pytest.fixture(scope="module")
def browser(chromium):
    with launch(chromium) as browser:
        yield browser


@pytest.fixture(scope="module")
def outputs(browser, tmp_path_factory):
    """The output areas of CELLS, after Run All."""
    folder = tmp_path_factory.mktemp("course")
    write_notebook(folder / "views.ipynb", *CELLS)
    with Lab(folder) as lab:
        page = lab.open(browser, "views.ipynb")
        run_all(page)
        yield page.locator(".jp-Cell-outputArea")
        page.close()


def assert_inert(area):
    expect(area).to_contain_text("<script>window.hacked = 1</script>")
    expect(area).to_contain_text("<img src=x onerror='window.hacked = 1'>")
    expect(area).to_contain_text("$5 and $6")
    assert area.locator("script, img, mjx-container, a[href*=':']").count() == 0
    assert area.page.evaluate("window.hacked") is None


@pytest.mark.exhaustive
def test_a_film_is_run_read_and_approved_from_the_explorer(outputs):
    panel = outputs.nth(1)
    panel.get_by_placeholder("Type an idea").fill("A lighthouse keeper's last night")
    panel.get_by_role("button", name="Run", exact=True).click()
    expect(panel.locator(".st-approval")).to_contain_text("director waits for approval to call call_scene")
    expect(panel.locator(".st-understudy")).to_be_visible()

    panel.get_by_role("button", name="story_generator").click()
    task = panel.locator(".st-task").first
    expect(task).to_contain_text("Task given to story_generator")
    expect(task).to_contain_text("lighthouse keeper")

    panel.get_by_role("button", name="scene_planner").click()
    expect(task).to_contain_text("Task given to scene_planner")
    expect(panel.locator(".st-answer")).to_have_count(0)
    panel.get_by_role("button", name="Approve").click()
    expect(panel.locator(".st-pill")).to_have_text("done")
    expect(panel.locator(".st-answer")).to_contain_text("scene_planner final answer")

    panel.get_by_placeholder("Say what to change").fill("Make the ending darker")
    panel.get_by_placeholder("Say what to change").press("Enter")
    panel.get_by_role("button", name="Revisions").click()
    expect(panel.locator(".st-pane")).to_contain_text("Make the ending darker")


@pytest.mark.parametrize("cell", [2, 3], ids=["explorer", "run"])
@pytest.mark.exhaustive
def test_a_models_html_shows_as_text_in_a_notebook(outputs, cell):
    assert_inert(outputs.nth(cell))


@pytest.mark.parametrize("cell", [4, 5], ids=["team", "sequence"])
def test_mermaid_draws_any_name_as_it_was_typed(outputs, cell):
    kind, _, data = outputs.nth(cell).locator("img").get_attribute("src").partition(",")
    svg = base64.b64decode(data).decode() if "base64" in kind else unquote(data)
    read = "svg => new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement.textContent"
    assert NAME in outputs.page.evaluate(read, svg)


def test_the_html_file_shows_a_models_html_as_text_and_asks_for_nothing_else(browser, tmp_path):
    address = write(revised(HOSTILE, worker=NAME), tmp_path, html=True)[1].as_uri()
    # The page's own policy is lifted, to show that escaping is enough without it.
    page, requests = browser.new_page(bypass_csp=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert_inert(page.locator("body"))
    assert requests == [address]
