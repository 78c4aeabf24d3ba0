"""Clicks through a site that is opened from its files, in headless Chromium."""

import shutil

import pytest
from libraries import PROOF, formal_library, page, pages, write_library

from schur.cli.main import main

playwright = pytest.importorskip("playwright.sync_api", reason="needs the `browser` extra")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
HOSTILE = (
    r"<img src=x onerror=alert(1)> $\text{<script>alert(1)</script>}$ [x](javascript:alert(1))"
)
LONG = "$" + " + ".join(f"x_{{{i}}}" for i in range(60)) + "$"


def built(library):
    assert main(["report", str(library), "--out", str(library.parent / "site")]) == 0
    return (library.parent / "site").as_uri()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    library = tmp_path_factory.mktemp("small") / "lib"
    formal_library(library, deps=["lem-noise", "def-covariance"])
    pages(library, {"cor-top": ["thm-whitening", "def-covariance"], "a": ["b"], "b": ["a", "gone"]})
    body = f"{HOSTILE}\n\n{LONG} and ${LONG}$\n{PROOF}"
    odd = page("rem-odd", ["cor-top"], body, f"title: '{HOSTILE}'")
    return built(write_library(library, {"rem-odd.md": odd}))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    deps = {f"r{i}": [f"r{j}" for j in (2 * i + 1, 2 * i + 2) if j < 400] for i in range(400)}
    return built(pages(tmp_path_factory.mktemp("large") / "lib", deps))


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def tab(browser):
    tab, faults = browser.new_page(), []
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.on("dialog", faults.append)
    tab.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
    yield tab
    tab.close()
    assert faults == []


def node(tab, name):
    return tab.locator(f'.node:has(> a[href="{name}.html"])')


def test_search_and_filters(tab, small):
    tab.goto(f"{small}/cor-top.html")
    tab.get_by_role("searchbox").fill("WHITEN")
    tab.keyboard.press("Enter")
    expect(tab.locator("#found li")).to_have_count(1)
    tab.locator("#results [name=q]").fill("")
    tab.locator("[name=status]").select_option("grounded")
    expect(tab.locator("#found li")).to_have_count(1)
    tab.locator("#found a").first.click()
    expect(tab.locator(".identity")).to_contain_text("proved, with everything beneath it")


def test_the_focus_and_the_depth_are_kept_in_the_url(tab, small):
    tab.goto(f"{small}/index.html")
    expect(tab.locator(".node")).to_have_count(8)
    node(tab, "lem-noise").get_by_label("Focus on lem-noise").click()
    expect(tab.locator(".node")).to_have_count(2)
    tab.locator("[name=depth]").select_option("2")
    assert "focus=lem-noise&depth=2" in tab.url
    tab.reload()
    expect(tab.locator(".node")).to_have_count(3)
    tab.go_back()
    expect(tab.locator(".node")).to_have_count(2)


def test_a_large_library_shows_a_part_and_lists_what_a_change_affects(tab, large):
    tab.goto(f"{large}/index.html?depth=nonsense")
    expect(tab.locator(".node")).to_have_count(4)
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator("#found li")).to_have_count(120)
    tab.locator("[name=focus]").fill("r399")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="8 results").click()
    expect(tab.locator("#found li")).to_have_count(8)
    tab.goto(f"{large}/index.html?focus=r0&direction=beneath&depth=all")
    expect(tab.locator("#graph-note")).to_contain_text("399 results")
    expect(tab.locator(".node")).to_have_count(300)


def test_results_without_edges_are_laid_out_in_rows(tab, tmp_path):
    tab.goto(built(pages(tmp_path / "lib", dict.fromkeys("abcdef", ()))) + "/index.html")
    assert len({node(tab, name).bounding_box()["y"] for name in "abcdef"}) == 1


def test_the_tree_puts_each_result_at_its_shortest_distance(tab, small):
    tab.goto(f"{small}/cor-top.html")
    names = ("lem-noise", "def-covariance", "thm-whitening", "cor-top")
    far, near, also_near, own = (node(tab, name).bounding_box()["x"] for name in names)
    assert far < near == also_near < own
    expect(node(tab, "cor-top")).to_have_css("border-top-width", "3px")
    expect(tab.locator("#tree .edge.used")).to_have_count(1)
    node(tab, "lem-noise").click()
    assert tab.url.endswith("/lem-noise.html")


def test_the_chart_enlarges_zooms_and_pans(tab, small):
    tab.goto(f"{small}/cor-top.html")
    tab.locator("#tree").get_by_role("button", name="Enlarge").click()
    assert tab.locator("#tree-chart").bounding_box()["height"] == tab.viewport_size["height"]
    before = node(tab, "cor-top").bounding_box()
    for _ in range(4):
        tab.keyboard.press("+")
    zoomed = node(tab, "cor-top").bounding_box()
    assert zoomed["width"] > 2 * before["width"]
    area = tab.locator("#tree .sizer").bounding_box()
    tab.mouse.move(600, area["y"] + 5)
    tab.mouse.down()
    tab.mouse.move(500, area["y"] + 5, steps=2)
    tab.mouse.up()
    assert node(tab, "cor-top").bounding_box()["x"] == pytest.approx(zoomed["x"] - 100, abs=1)
    tab.keyboard.press("Escape")
    expect(tab.locator(".enlarged")).to_have_count(0)


def test_selecting_a_step_by_keyboard_shows_what_it_rests_on(tab, small):
    tab.goto(f"{small}/thm-whitening.html")
    tab.get_by_role("button", name="step 1.1").focus()
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    selection = tab.locator("#selection")
    expect(selection.locator(".label")).to_have_text(["2.1", "F2", "1.1"])
    expect(selection.locator("pre").first).to_be_visible()
    expect(tab.locator("#proof-chart .edge.used.lit")).to_have_count(2)
    tab.locator("#step-2\\.1 .tags").get_by_role("link", name="1.1").click()
    expect(selection.locator(".label")).to_have_text(["1.1", "F1"])


@pytest.mark.parametrize("name", ["index", "rem-odd", "thm-whitening", "b", "def-covariance"])
def test_pages_fit_a_phone_in_the_dark_and_run_nothing_of_a_page(tab, small, name):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.emulate_media(color_scheme="dark")
    tab.goto(f"{small}/{name}.html")
    tab.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    expect(tab.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")
    expect(tab.locator("img, body script, a[href^=javascript]")).to_have_count(0)
    assert all(tab.locator(".node .mark").all_text_contents())
