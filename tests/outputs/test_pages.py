"""The gallery and the balance page, in a browser."""

import shlex

import numpy as np
import pytest

from ocdgen.dataset.balance import MEASURES, balance_page, spreads
from ocdgen.dataset.gallery import gallery_page

LABELS = "normal,no-context,gravity 0.1 m,gravity 0.25 m,co-occurrence,gravity-co-occurrence,size ×0.75,size ×2"
FIRST = "test-apple-00000"


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1500, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


def show(page, folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    page.goto((folder / name).as_uri())


def shown_ids(page):
    return page.locator("figure a").evaluate_all("links => links.map((link) => link.title)")


def drawn_box(holder, row):
    image, box = holder.locator("img").bounding_box(), holder.locator(".box").bounding_box()
    return np.array([box["x"] - image["x"], box["y"] - image["y"], box["width"], box["height"]]) * (
        row.width / image["width"]
    )


def copies(rows, count, **changes):
    """So many sets like the one of `rows`."""
    for number in range(count):
        for row in rows:
            ids = {"set_id": f"s{number}", "id": row.id.replace(row.set_id, f"s{number}")}
            yield row.model_copy(update=ids | changes)


def test_the_gallery_works_offline_and_shows_each_set_with_its_id_and_how_to_reject_it(dataset, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((dataset.folder / "index.html").as_uri())
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth === 160)")
    assert all(url.startswith(("file:", "data:")) for url in requests)
    first, row = page.locator("section").first, next(iter(dataset)).row
    assert first.locator("figcaption b").all_inner_texts() == [*LABELS.split(","), "no-target"]
    assert first.locator("small").first.inner_text() == FIRST
    command = ["ocdgen", "reject", str(dataset.folder), FIRST, "--why", "TEXT"]
    assert shlex.split(first.locator("code").inner_text()) == command
    assert drawn_box(first.locator("figure").first, row) == pytest.approx(row.bbox, abs=0.5)
    page.uncheck("#boxes")
    assert not page.locator(".box").first.is_visible()


def test_a_missing_dose_leaves_a_gap_so_that_columns_line_up(dataset, page, copy):
    rows = [row for row in copies([item.row for item in next(dataset.sets())], 2) if row.id != "s0-size-0p75"]
    show(page, copy, "index.html", gallery_page(dataset.manifest, rows))
    lefts = {figure.bounding_box()["x"] for figure in page.locator("figure", has_text="size ×2").all()}
    assert len(lefts) == 1 and page.locator(".gap").all_inner_texts() == ["did not fit"]


def test_filters_look_at_every_image_and_live_in_the_address(dataset, page):
    rows = [item.row for item in dataset.images("test")]
    room = next(row.room for row in rows if row.condition == "co-occurrence")
    in_room = {row.id for row in rows if row.room == room}
    page.goto((dataset.folder / "index.html").as_uri())
    page.select_option("#room", room)
    assert set(shown_ids(page)) == in_room
    page.select_option("#class", "apple")
    page.select_option("#condition", "normal")
    page.reload()
    assert (page.input_value("#room"), page.inner_text("#status")) == (room, "Nothing matches these filters")
    page.go_back()
    page.go_back()
    page.wait_for_function("document.getElementById('class').value === ''")
    assert set(shown_ids(page)) == in_room
    page.select_option("#room", "")
    page.fill("#find", "Train-Apple-00002")
    assert shown_ids(page) == ["train-apple-00002"]


def test_any_image_opens_at_full_size_with_its_box_and_id(dataset, page):
    row = next(item.row for item in dataset if item.row.id == f"{FIRST}-gravity")
    page.goto((dataset.folder / "index.html").as_uri())
    page.click(f"a[title='{row.id}']")
    page.reload()
    assert page.inner_text("#name") == row.id
    assert page.locator("#picture img").bounding_box()["width"] == row.width
    assert drawn_box(page.locator("#picture"), row) == pytest.approx(row.bbox, abs=0.5)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#name") == f"{FIRST}-co-occurrence" and page.url.endswith(f"{FIRST}-co-occurrence")
    page.keyboard.press("Escape")
    assert not page.is_visible("#viewer") and "image" not in page.url.partition("#")[2]


@pytest.mark.parametrize("name", ["index.html", "balance.html"])
def test_a_narrow_window_needs_no_sideways_scrolling(dataset, page, name):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((dataset.folder / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_gallery_draws_one_page_of_20000_images_and_keeps_text_as_text(dataset, page, copy):
    name = "</script><img src=x onerror=document.title=1>"
    rows = list(copies([item.row for item in next(dataset.sets())][:7], 2900, class_name=name))
    show(page, copy, "index.html", gallery_page(dataset.manifest, rows))
    assert (copy / "index.html").stat().st_size < 6e6
    assert page.locator("img").count() < 120 and page.inner_text("#status") == "1–14 of 2900"
    page.click("#next")
    assert page.inner_text("#status") == "15–28 of 2900" and page.url.endswith("#page=2")
    assert page.title() == "ocdgen gallery" and page.locator("h2").first.inner_text().startswith(name)


@pytest.mark.parametrize(
    ("factors", "darker", "brighter"), [([0.5, 1.5, 1.2, 0.85], 1, 1), ([0.7], 1, 0), ([1.0, 1.0], 0, 0)]
)
def test_the_balance_page_counts_sets_that_differ_each_way(dataset, page, copy, factors, darker, brighter):
    alike = {"luminance": 0.4, "contrast": 0.3, "visible_fraction": 1}
    rows = list(copies([item.row for item in next(dataset.sets())], len(factors), **alike))
    changed = {f"s{number}-co-occurrence": {"luminance": 0.4 * factor} for number, factor in enumerate(factors)}
    rows = [row.model_copy(update=changed.get(row.id, {} if row.has_target else {"contrast": 0})) for row in rows]
    assert [spread.label for spread in spreads(rows, MEASURES[0])] == LABELS.split(",")

    (copy / "index.html").write_text(gallery_page(dataset.manifest, rows), encoding="utf-8")
    show(page, copy, "balance.html", balance_page(dataset.manifest, rows))
    cells = page.locator("#luminance tr").nth(5).locator("td").all_inner_texts()
    assert cells[:4] == ["co-occurrence", str(len(factors)), str(darker), str(brighter)]
    assert page.locator("td strong").count() == darker + brighter  # `size` is meant to differ.
    if darker:
        assert page.inner_text("#answer").startswith(f"In {darker + brighter} of {len(factors)} matched set")
        page.click("summary")
        page.locator("details a").first.click()
        assert page.inner_text("#name") == "s0-co-occurrence"
    else:
        assert "every target is like" in page.inner_text("#answer")
