"""The page in headless Chromium, against the real server."""

import io
import math
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from PIL import Image

from ocd_benchmarks.study.marking import stored_sessions
from ocd_benchmarks.study.score import score_study
from ocd_benchmarks.study.status import study_status
from ocd_benchmarks.tables import read_table
from tests.study.participants import right_word, served
from tests.study.synthetic import make_rows, write_dataset

PATIENCE_MS = 120_000
QUICK = {"fixation_ms": 30, "box_ms": 30, "exposure_ms": 30, "viewing_distance_cm": 60}
CARD_PX_PER_MM = 3.74
"""The card on the screen as it starts: 320 px for 85.6 mm."""

WATCH_PHASES = """
window.phases = [];
let frameTime = 0;
const nativeFrame = window.requestAnimationFrame.bind(window);
window.requestAnimationFrame = (callback) => nativeFrame((time) => callback((frameTime = time)));
new MutationObserver((changes) => {
  for (const { target } of changes) {
    const isShown = (part) => part.checkVisibility({ opacityProperty: true });
    const shown = [".cross", ".box", "canvas", "form"].filter((part) => isShown(target.querySelector(part)));
    const corner = [...target.querySelector("canvas").getContext("2d").getImageData(2, 2, 1, 1).data];
    phases.push({ phase: target.dataset.phase, time: frameTime, shown, corner, text: document.body.innerText.trim() });
  }
}).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
"""

SIMULATE_DISPLAY = """
let clock = 0;
window.requestAnimationFrame = (callback) => {
  const channel = new MessageChannel();
  const stalls = document.querySelector("[data-phase=image]") && window.stallMs;
  clock += 1000 / HZ + (stalls || 0);
  channel.port1.onmessage = () => callback(clock);
  channel.port2.postMessage(0);
};
"""


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1000, "height": 640})
    context.set_default_timeout(PATIENCE_MS)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    yield page
    context.close()
    assert not problems


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


CALIBRATE = ("I agree", "Continue", "It is as wide as the card", "Yes, that is right")


def press_all(page, *labels):
    for label in labels:
        press(page, label)


def begin(page, address):
    """From the link to the first trial, in a study with a fixed distance and no practice."""
    page.goto(address)
    press_all(page, *CALIBRATE, "Continue", "Start")


def find_blind_spot(page, distance_cm, presses=6):
    """Hold the ball where it vanishes for someone so far away, 13.5° from the square, and press the keys."""
    offset = distance_cm * 10 * CARD_PX_PER_MM * math.tan(math.radians(13.5))
    square = page.locator("#virtual-chinrest-square").evaluate("square => square.offsetLeft")
    page.add_style_tag(content=f"#virtual-chinrest-circle {{ left: {square - offset}px !important }}")
    for _ in range(presses):
        page.keyboard.press("Space")


def wait_for_question(page, caption):
    """On a busy machine the page may pause first, as after any long wait."""
    question, pause = page.locator("form:visible", has_text=f"· {caption} of"), page.get_by_role("button", name="Go on")
    while question.or_(pause).wait_for() or pause.count():
        pause.click()


def reply(page, caption, text):
    wait_for_question(page, caption)
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def colour_of(study, image_id):
    with Image.open(study.stimuli[image_id]) as image:
        return [*image.getpixel((0, 0)), 255]


def test_a_whole_study_with_a_reload_half_way(page, new_study):
    study = new_study(practice=1, fixation_ms=50, box_ms=100, exposure_ms=34)
    typed = ["<script>alert(1)</script>", "=1+1", "чашка", "杯子", "Mug ", 'a "b", c']
    page.add_init_script(WATCH_PHASES)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with served(study) as url:
        page.goto(url + "?PROLIFIC_PID=5f0c1a2b&STUDY_ID=s77&SESSION_ID=x9")
        for label in ("I agree", "Continue", "It is as wide as the card"):
            press(page, label)
        find_blind_spot(page, distance_cm=70)
        page.get_by_text("70 cm").wait_for()
        press_all(page, "Yes, that is right", "Try it")
        reply(page, "Practice 1", "<b>sun</b>")
        page.get_by_text("You typed “<b>sun</b>”. The answer was star.").wait_for()
        page.keyboard.press("Enter")
        press(page, "Start")
        for number in (1, 2, 3):
            reply(page, number, typed[number - 1])
        wait_for_question(page, 4)
        before_reload = page.evaluate("phases")[4:16]

        page.reload()
        page.get_by_text("Welcome back").wait_for()
        press_all(page, "Continue", "Yes, that is right")
        page.get_by_text("Pictures to go: 3.").wait_for()
        press(page, "Start")
        for number in (4, 5, 6):
            reply(page, number, typed[number - 1])
        page.get_by_text("C0DE42").wait_for()
        phases = before_reload + page.evaluate("phases")
        back = page.get_by_role("link", name="Return to Prolific").get_attribute("href")
        page.reload()
        page.get_by_text("C0DE42").wait_for()

    assert back == "https://app.prolific.com/submissions/complete?cc=C0DE42"
    assert all(each.startswith((url, "data:")) for each in requests)
    [(person, answers)] = stored_sessions(study)
    assert person.dry_run
    assert [answer.answer for answer in answers] == [text.strip() for text in typed]
    assert [answer.showings for answer in answers] == [1, 1, 1, 2, 1, 1]
    one_trial = [
        ("fixation", [".cross"]),
        ("box", [".box"]),
        ("image", [".box", "canvas"]),
        ("response", ["form"]),
    ]
    assert [(each["phase"], each["shown"]) for each in phases] == one_trial * 6
    assert {each["text"] for each in phases if each["phase"] != "response"} == {""}
    for answer, image_id in zip(answers, person.image_ids, strict=True):
        seen = phases[4 * answer.position :][:4]
        logged = [answer.fixation_ms, answer.box_ms, answer.exposure_ms]
        assert logged == pytest.approx([b["time"] - a["time"] for a, b in pairwise(seen)], abs=0.02)
        assert all(ms >= asked / 2 for ms, asked in zip(logged, (50, 100, 34), strict=True))
        assert seen[0]["corner"] == colour_of(study, image_id)
        assert answer.pixels_per_degree == pytest.approx(CARD_PX_PER_MM * 700 * math.radians(1), rel=1e-3)
        assert answer.image_width_px == 800

    study_status(study.folder)
    [row] = read_table(study.folder / "participants.csv", ["participant", "STUDY_ID", "SESSION_ID"])
    assert row.cells == {"participant": "5f0c1a2b", "STUDY_ID": "s77", "SESSION_ID": "x9"}
    assert score_study(study.folder, exposure_tolerance_ms=1e6).run.name == "Dry run (not human data)"


def test_phases_last_as_asked_at_any_refresh_rate_and_a_stall_is_logged(browser, new_study):
    study = new_study(viewing_distance_cm=60, trials=2)
    rates = (60, 144)
    with served(study) as url:
        for hz in rates:
            with browser.new_context() as context:
                context.set_default_timeout(PATIENCE_MS)
                context.add_init_script(SIMULATE_DISPLAY.replace("HZ", str(hz)))
                page = context.new_page()
                begin(page, f"{url}?participant=hz{hz}")
                wait_for_question(page, 1)
                page.evaluate("window.stallMs = 400")
                reply(page, 1, "mug")
                reply(page, 2, "mug")
                page.get_by_text("C0DE42").wait_for()
    for hz, (_, (steady, stalled)) in zip(rates, stored_sessions(study), strict=True):
        assert steady.frame_ms == pytest.approx(1000 / hz, abs=0.01)
        lengths = [steady.fixation_ms, steady.box_ms, steady.exposure_ms]
        assert lengths == pytest.approx([500, 1000, 200], abs=500 / hz)
        assert stalled.exposure_ms == pytest.approx(400 + 1000 / hz, abs=0.01)


def test_slow_pictures_hold_the_start_and_an_outage_loses_no_answer(page, new_study):
    study = new_study(trials=3, **QUICK)
    held, fetched = [], []
    page.route("**/api/images/1", lambda route: held.append(route))
    page.on("request", lambda request: "/images/" in request.url and fetched.append(request.url))
    with served(study) as url:
        page.goto(url + "?workerId=A1B2&assignmentId=3XY&turkSubmitTo=https://www.mturk.com")
        press_all(page, *CALIBRATE, "Continue")
        page.locator("progress[value='1'][max='3']").wait_for()
        assert page.locator(".stage, button").count() == 0
        held[0].continue_()
        press(page, "Start")
        wait_for_question(page, 1)
        proxy = iter([{"status": 404, "json": {"error": "No route"}}, {"status": 200, "json": {}}])
        page.route(
            "**/api/answers", lambda route: route.fulfill(**said) if (said := next(proxy, None)) else held.append(route)
        )
        reply(page, 1, "during")
        page.get_by_text("The server is not answering").wait_for()
        while len(held) < 2:
            page.wait_for_timeout(50)
        held[1].continue_()
        page.get_by_text("Ready for the next picture?").wait_for()
        assert page.locator(".stage, #offline:visible").count() == 0
        page.unroute("**/api/answers")
        reply(page, 2, "after")
        wait_for_question(page, 3)
        assert len(fetched) == 3

        page.route("**/api/answers", lambda route: route.abort())
        with page.expect_request("**/api/answers"):
            reply(page, 3, "unsent")
        address = page.url
        page.goto("about:blank")
        page.unroute("**/api/answers")
        page.goto(address)
        page.get_by_text("C0DE42").wait_for()
        assert page.locator("form").get_attribute("action") == "https://www.mturk.com/mturk/externalSubmit"
        assert page.locator("[name=assignmentId]").input_value() == "3XY"
    [(person, answers)] = stored_sessions(study)
    assert (person.external_id, [answer.answer for answer in answers]) == ("A1B2", ["during", "after", "unsent"])
    assert {answer.showings for answer in answers} == {1}


def test_naming_leaves_the_picture_up_at_no_more_than_its_nominal_size(page, new_study):
    page.set_viewport_size({"width": 1000, "height": 800})
    study = new_study(mode="naming", trials=1)
    with served(study) as url:
        page.goto(url + "?participant=n1&turkSubmitTo=https://elsewhere.invalid")
        for label in ("I agree", "Continue", "It is as wide as the card"):
            press(page, label)
        press(page, "This does not work for me")
        page.get_by_label("in cm").fill("25")
        press_all(page, "Continue", "Yes, that is right")
        page.get_by_text("What to do").wait_for()
        assert page.locator("input").count() == 0
        for label in ("Continue", "Start"):
            press(page, label)
        wait_for_question(page, 1)
        page.keyboard.press("Enter")
        [(person, _)] = stored_sessions(study)
        row = study.rows[person.image_ids[0]]
        picture, box = (page.locator(part).bounding_box() for part in ("canvas", ".box"))
        with Image.open(io.BytesIO(page.screenshot())) as screen:
            middle = screen.convert("RGB").getpixel((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))
        reply(page, 1, right_word(study, row))
        page.get_by_text("C0DE42").wait_for()
        assert page.locator("form").count() == 0
    scale = picture["width"] / row.width
    placed = [box["x"] - picture["x"], box["y"] - picture["y"], box["width"], box["height"]]
    assert placed == pytest.approx([scale * side for side in row.bbox], abs=0.5)
    assert middle == (250, 220, 0)
    [(_, [answer])] = stored_sessions(study)
    assert (row.condition, answer.exposure_ms) == ("normal", None)
    assert answer.viewing_distance_cm == 25
    assert answer.image_width_px / answer.pixels_per_degree == pytest.approx(1280 / 31.2, abs=0.1)


def test_a_second_tab_takes_over_and_the_picture_counts_twice(page, new_study, tmp_path):
    rows = make_rows(["mug", "pie"], conditions=["normal"])
    low = [row.model_copy(update={"bbox": (70, 90, 20, 20)}) for row in rows]
    study = new_study(data=write_dataset(tmp_path / "low targets", low), **QUICK)
    with served(study) as url:
        begin(page, url + "?participant=p1")
        wait_for_question(page, 1)
        assert page.locator("input").bounding_box()["y"] < 320, "the question would mask the target"
        second = page.context.new_page()
        second.goto(page.url)
        page.get_by_text("now open in another tab").wait_for()
        assert page.locator("input").count() == 0
        press_all(second, "Continue", "Yes, that is right", "Start")
        wait_for_question(second, 1)
        second.evaluate("document.exitFullscreen().catch(() => {})")
        second.set_viewport_size({"width": 325, "height": 640})
        reply(second, 1, "mug")
        second.get_by_text("This window is too small").wait_for()
        second.set_viewport_size({"width": 1000, "height": 640})
        press(second, "Fill the screen")
        reply(second, 2, "mug")
        second.get_by_text("C0DE42").wait_for()
    [(_, answers)] = stored_sessions(study)
    assert [(answer.showings, answer.image_width_px) for answer in answers] == [(2, 800), (1, 800)]


def test_calibration_refuses_what_cannot_be_true_and_can_be_redone(page, new_study):
    with served(new_study(trials=1)) as url:
        page.goto(url + "?participant=p1")
        press_all(page, "I agree", "Continue")
        page.locator("#item").evaluate("card => card.style.width = '920px'")
        press_all(page, "It is as wide as the card", "This does not work for me")
        page.get_by_text("That cannot be the card's size").wait_for()
        for distances in ([28, 28, 28], [45, 80, 60]):
            press_all(page, "Measure again", "It is as wide as the card")
            for distance in distances:
                find_blind_spot(page, distance, presses=2)
            page.get_by_label("in cm").fill("52")
            press(page, "Continue")
            page.get_by_text("52 cm").wait_for()
        assert page.locator(".card").bounding_box()["width"] == pytest.approx(320, abs=1)


def test_nobody_starts_without_an_id_or_consent_and_prolific_gets_them_back(page, new_study):
    study = new_study(classes=["mug"], declined_code="NOPE", **QUICK)
    page.add_init_script("Object.defineProperty(navigator, 'webdriver', { value: false })")
    way_back = page.get_by_role("link", name="Return to Prolific")
    with served(study) as url:
        for query in ("", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?participant=<script>"):
            page.goto(url + query)
            page.get_by_text("no valid participant ID").wait_for()
        page.goto(url + "?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=1")
        page.get_by_text("Accept the HIT").wait_for()
        page.goto(url + "?PROLIFIC_PID=p1")
        page.get_by_text("not open yet").wait_for()
        assert way_back.get_attribute("href") == "https://app.prolific.com/submissions"
        page.goto(url + "?participant=preview-1")
        press(page, "I agree")
        page.get_by_text("Set up your screen").wait_for()

    Image.new("RGB", (30, 20)).save(study.folder / "our logo.png")
    form = "\ufeff# Einwilligung für <i>alle</i>\r\n<!-- draft -->\r\n\r\n![](<our logo.png>)\r\n\r\n|Pay|\n|-|\n|£3|\n"
    (study.folder / "consent.md").write_bytes(form.encode())
    with served(study, port=urlsplit(url).port):
        page.reload()
        page.get_by_role("heading", name="Einwilligung für <i>alle</i>").wait_for()
        assert (page.inner_text("td"), "draft" in page.inner_text("body")) == ("£3", False)
        assert page.locator("img").evaluate("logo => logo.decode().then(() => logo.naturalWidth)") == 30
        page.goto(url + "?PROLIFIC_PID=p1")
        press(page, "I do not agree")
        page.get_by_text("nothing was stored").wait_for()
        assert way_back.get_attribute("href") == "https://app.prolific.com/submissions/complete?cc=NOPE"
    assert [person.dry_run for person, _ in stored_sessions(study)] == [True]


def test_out_of_place_by_key_and_click(page, new_study, question_sets):
    study = new_study(data=question_sets, task="out-of-place", conditions=["normal", "gravity"], trials=2, **QUICK)
    page.add_init_script(WATCH_PHASES)
    with served(study) as url:
        begin(page, url + "?participant=p1")
        [(person, _)] = stored_sessions(study)
        for number, image in enumerate(person.image_ids, 1):
            page.get_by_role("button", name="Show the picture").wait_for()
            page.keyboard.press("Enter")
            wait_for_question(page, number)
            if study.rows[image].condition == "normal":
                press(page, "No")
                continue
            page.keyboard.press("Y")
            page.get_by_text("Click on it.").wait_for()
            scale = page.locator("canvas").bounding_box()["width"] / study.rows[image].width
            page.locator("canvas").click(position={"x": 25.5 * scale, "y": 21.5 * scale})
        page.get_by_text("C0DE42").wait_for()
    assert not [each for each in page.evaluate("phases") if ".box" in each["shown"] or each["phase"] == "box"]
    trials = score_study(study.folder, exposure_tolerance_ms=1e6).run.trials
    assert sorted(trials[["condition", "answer", "verdict"]].values.tolist()) == [
        ["gravity", "25, 21", "right"],
        ["gravity", "yes", "yes"],
        ["normal", "no", "no"],
    ]
