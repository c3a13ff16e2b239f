"""Finding one's way in a review that is too large to be drawn at once."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import serious_findings, watched_page
from support.repository import Repo, code
from support.review_page import OPEN, exported, line
from support.server import Server

FILES, PROMPTS = 120, 60
PHONE = {"width": 390, "height": 760}


def path(number):
    return f"src/part{number // 10:02}/file{number:03}.py"


def untidy(number):
    """Files differ in length, and some have lines that wrap, so that no height is known before it is drawn."""
    wrapping = "".join(f"NOTE_{number}_{n} = '{'long words ' * 40}'\n" for n in range(number % 5))
    return code(f"f{number}", 3 + number * 7 % 40) + wrapping


def large_repo(home):
    """Each prompt writes two neighbouring files. The last two only remove lines, and replace one."""
    repo = Repo(home)
    repo.put("zone.py", code("kept") + code("dropped", 6) + code("other"))
    repo.commit("Zone")
    repo.git("branch", "-f", "main")
    log = repo.session("Begin")
    for number in range(FILES):
        if number % 2 == 0:
            log.prompt(f"Write task number {number // 2 + 1} of the list")
        repo.write(log, path(number), untidy(number))
    log.prompt("Take the dropped function out")
    repo.edit(log, "zone.py", code("dropped", 6), "")
    log.prompt("Call the helper instead")
    repo.edit(log, "zone.py", "    other_part_1 = compute_other(basket, 1)\n", "    return helper_of_zones(basket)\n")
    repo.commit("Much", by=log)
    for number in range(45):
        repo.git("commit", "--allow-empty", "-m", f"Empty {number}")
    return repo


@pytest.fixture(scope="module")
def shared():
    made = {}
    yield made
    if "server" in made:
        made["server"].stop()


@pytest.fixture
def server(shared, home):
    """No test changes the review, so it is made once, in the empty home of the first that needs it."""
    if not shared:
        repo = large_repo(home)
        shared |= {"exported": exported(repo, home), "server": Server(*OPEN, cwd=repo.path)}
    return shared["server"]


@pytest.fixture(params=["served", "exported"])
def address(request, server, shared):
    return server.address if request.param == "served" else shared["exported"]


def settle(page):
    """Wait until every diff near the window is drawn, since each may move what is in view."""
    page.wait_for_function("""() => [...document.querySelectorAll(".change[open] > .rows:empty")].every((rows) => {
        const {top, bottom} = rows.getBoundingClientRect();
        return bottom < -700 || top > innerHeight + 700 || !rows.checkVisibility();
    })""")


def top_of(locator):
    return locator.bounding_box()["y"]


def test_a_prompts_lines_come_into_view_and_stay_while_others_load(page, address):
    page.goto(address)
    for number in (18, 7, 40, 39, PROMPTS, 2):
        page.evaluate("(number) => location.hash = `p${number}`", number)
        expect(page.locator(".cause.lit")).to_contain_text(f"task number {number} of")
        expect(first := line(page, f"def f{2 * number - 2}(")).to_be_in_viewport()
        settle(page)
        assert 100 < top_of(first) < 400
    page.keyboard.press("j")
    expect(line(page, "def f4(")).to_be_in_viewport()

    page.evaluate("location.hash = 'p61'")
    expect(page.locator(".rows .lit [data-line]")).to_have_text(code("dropped", 6).splitlines())
    expect(line(page, "def dropped")).to_be_in_viewport()


def test_a_removed_line_opens_its_prompt_and_the_counts_agree(page, address):
    page.goto(f"{address}#f{FILES}")
    line(page, "other_part_1").click()
    expect(page.locator(".told .asked:visible").last).to_have_text("Call the helper instead")
    expect(page.locator(".writing:visible .removed")).to_contain_text("other_part_1")
    page.wait_for_function("() => [...CSS.highlights.get('line') ?? []].join().startsWith('other_part_1')")
    expect(page.locator(f"#f{FILES} > summary .lines")).to_have_text("+1 −7")
    expect(page.locator(":is(#p61, #p62) .pick .lines")).to_have_text(["−6", "+1 −1"])


def test_the_keyboard_goes_from_a_line_to_its_panel_and_back(page, address):
    page.goto(f"{address}#p30")
    expect(line(page, "def f58(")).to_be_in_viewport()
    page.keyboard.press("j")
    expect(lines := page.locator("#f60 .come")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#p31")).to_be_focused()
    expect(page.locator(".writing:visible")).to_contain_text("+def f60(")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(lines).to_be_focused()
    expect(page.locator(".lit")).to_have_count(0)

    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous prompt")
    page.keyboard.press("Escape")
    page.evaluate("location.hash = 'f70'")
    expect(line(page, "def f70(")).to_be_in_viewport()
    page.keyboard.press("]")
    expect(page.locator("#f71 > summary")).to_be_focused()


def test_a_reload_and_back_keep_the_choice_and_the_place(page, address):
    page.goto(f"{address}#f75")
    (row := line(page, "f75_part_3 ")).click()
    expect(page.locator(".writing:visible")).to_contain_text("f75_part_3")
    page.evaluate("scrollBy(0, -150)")
    settle(page)
    before = top_of(row)

    page.reload()
    expect(row).to_have_class("chosen")
    page.wait_for_function("() => [...CSS.highlights.get('line') ?? []].join().startsWith('f75_part_3')")
    settle(page)
    assert top_of(row) == pytest.approx(before, abs=2)

    page.click("#p38 .onward")
    expect(page.locator("#s1-t39 .asked")).to_be_in_viewport()
    page.go_back()
    expect(row).to_be_in_viewport()
    expect(row).to_have_class("chosen")


def test_a_card_stays_at_the_prompt_that_it_was_opened_at(page, server):
    page.goto(f"{server.address}#p38")

    page.click("#p38 .onward")
    expect(page.locator("#s1-t39 .asked")).to_be_in_viewport()
    page.click("#s1-t39 .activity > summary")  # which the card does only after all that it was asked before

    expect(page.locator("#s1-t39 .step").first).to_be_visible()


def test_files_are_listed_filtered_and_collapsed(page, address):
    page.goto(address)
    expect(page.locator(".files summary")).to_have_text("121 files")
    page.keyboard.press("/")
    page.keyboard.type("PART07 .py")
    expect(page.locator(".files li:visible a")).to_have_text([path(number) for number in range(70, 80)])
    expect(page.locator(".change:visible")).to_have_count(10)
    expect(page.locator(".files summary")).to_have_text("10 of 121 files")
    page.get_by_role("button", name="Collapse all").click()
    page.reload()
    expect(page.locator(".change:visible")).to_have_count(10)
    expect(page.locator(".change[open]:visible")).to_have_count(0)
    page.click(".files summary")
    assert serious_findings(page, ".files") == []
    page.click(f".files >> text={path(78)}")
    expect(line(page, "def f78(")).to_be_in_viewport()
    page.click("#p3 .pick")  # whose files the filter hides
    expect(line(page, "def f4(")).to_be_in_viewport()
    expect(page.locator("#file-filter")).to_have_value("")


def test_on_a_phone_the_sheet_leaves_the_tapped_line_in_view(browser, address):
    with watched_page(browser, viewport=PHONE, has_touch=True) as page:
        page.goto(f"{address}#f5")
        expect(row := line(page, "f5_part_30 ")).to_be_attached()
        settle(page)
        row.evaluate("(row) => scrollBy(0, row.getBoundingClientRect().bottom - innerHeight + 40)")
        page.touchscreen.tap(200, top_of(row) + 5)
        expect(page.locator(".writing:visible")).to_contain_text("f5_part_30")
        assert 100 < top_of(row) < top_of(page.locator(".cause.lit")) - row.bounding_box()["height"]
        expect(page.locator(".cause.lit .close")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_only_the_prompts_and_commits_near_the_window_are_drawn(server, page):
    overview = server.get("/fragments/review").decode()
    assert (len(re.findall('class="cause ', overview)), overview.count("<b>Empty")) == (20, 19)

    page.goto(server.address)
    expect(page.locator("#p20")).to_be_attached()
    page.locator(".causes").evaluate("(list) => list.scrollTop = list.scrollHeight")
    expect(page.locator("#p62")).to_contain_text("Call the helper instead")
    page.evaluate("location.hash = 's1'")
    expect(page.locator(".commits li").last).to_contain_text("Empty 44")


def test_the_first_answer_hardly_grows_with_the_prompts(serve, home):
    def elements(name, prompts):
        repo = Repo(home, name)
        log = repo.session("Begin")
        for number in range(400):
            if number % (400 // prompts) == 0:
                log.prompt(f"Write task number {number} of the list")
            repo.append(log, "cart.py", f"{name}_{number} = weigh(basket, {number})\n")
        repo.commit("Much", by=log)
        overview = serve(*OPEN, cwd=repo.path).get("/fragments/review").decode()
        assert f'data-prompts="{prompts}"' in overview
        return len(re.findall("<[a-z]", overview))

    # Only the bar of shares is finer, and it has at most 200 parts of three elements.
    assert elements("many", 400) - elements("few", 20) < 3 * 200
