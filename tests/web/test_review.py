"""The review page, served and exported."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog
from support.command import backstory, output_of
from support.repository import Repo, code, save_checkpoint
from support.review_page import OPEN, exported, line
from support.secrets import github_token

MARKUP = "\"'><img src=x onerror=window.ran=1><script>window.ran = 1"


@pytest.fixture
def repo(home):
    """Two prompts that wrote lines, between two that did not, and one line by hand."""
    repo = Repo(home)
    repo.log = log = repo.session("A private question")
    log.say("A private answer.")
    log.prompt("Add tax")
    repo.write(log, "tax.py", code("tax"))
    log.say("Tax is in.")
    log.prompt("Add a tip")
    log.say("Looking.")
    repo.append(log, "tax.py", code("tip"))
    log.prompt("Another private question")
    repo.append(None, "cart.py", "by_hand = True\n")
    repo.commit("Tax and tip", by=log)
    return repo


@pytest.fixture(params=["served", "exported"])
def visit(request, serve, page, tmp_path):
    def visit(repo):
        page.goto(serve(*OPEN, cwd=repo.path).address if request.param == "served" else exported(repo, tmp_path))
        return page

    return visit


def test_a_line_opens_its_prompt_and_its_edit(visit, repo):
    page = visit(repo)
    expect(page.locator(".verdict")).to_have_text("6 of 7 added lines (85%) come from 2 prompts in 1 session.")
    line(page, "tip_part_1").click()
    expect(page.locator(".told .asked:visible")).to_have_text("Add a tip")
    expect(page.locator(".writing:visible .added").last).to_contain_text("+def tip(basket):")
    page.wait_for_function("() => [...CSS.highlights.get('line') ?? []].join().startsWith('tip_part_1')")
    assert serious_findings(page) == []
    line(page, "by_hand").click()
    expect(page.locator(".cause.lit")).to_contain_text("No logged edit wrote these")
    expect(page.locator(".writing:visible")).to_have_count(0)


def test_a_quoted_list_keeps_its_numbers(visit, home):
    repo = Repo(home)
    log = repo.session("Parcels to the islands are charged the mainland rate")
    log.say("I see two ways:\n\n1. A flat rate\n2. A table of zones\n\nWhich one?")
    log.prompt("2")
    repo.write(log, "zones.py", code("zone"))
    repo.commit("Zones", by=log)
    page = visit(repo)
    line(page, "zone_part_1").click()
    expect(page.locator(".told li").last).to_have_css("list-style-type", "decimal")


def test_a_line_far_down_an_edit_is_marked_at_its_own_place(visit, home):
    repo = Repo(home)
    log = repo.session("Parcels to the islands are charged the mainland rate")
    log.say("I would keep a table of zones. Shall I?")
    log.prompt("yes")
    log.correct("one function for each zone")
    log.say("Skye comes last.")
    repo.write(log, "zones.py", "".join(f"{code(f'zone{n}')}    return surcharge(basket)\n" for n in range(120)))
    repo.commit("Zones", by=log)
    page = visit(repo)
    page.locator(".rows [data-line='400']").click()
    expect(page.locator(".cause.lit .label")).to_have_text(["Request", "Proposal", "Prompt", "Correction", "Remark"])
    above = """() => {
        const [range] = CSS.highlights.get('line') ?? [];
        return range?.startContainer.data.slice(0, range.endOffset).split('\\n').slice(-2).join();
    }"""
    assert page.wait_for_function(above).json_value() == (
        "+    zone99_part_1 = compute_zone99(basket, 1),+    return surcharge(basket)"
    )
    assert serious_findings(page) == []


def test_a_prompt_lights_up_its_lines(visit, repo):
    page = visit(repo)
    page.click("#p1 .pick")
    expect(page.locator(".come.lit [data-line]")).to_have_text(code("tax").splitlines())
    page.keyboard.press("j")
    expect(page.locator(".come.lit [data-line]")).to_have_text(code("tip").splitlines())
    page.keyboard.press("Escape")
    expect(page.locator(".lit")).to_have_count(0)


def test_a_session_is_drawn_as_its_card_with_its_evidence(visit, repo):
    page = visit(repo)
    expect(page.locator(".commits li")).to_contain_text("made the commit, and wrote 85% of its lines (0.95)")
    page.click("#p2 .pick")
    page.click("#p2 .onward")
    expect(page.locator(".session > summary")).to_contain_text("confidence 0.95")
    expect(page.locator("#s1-t3 .asked")).to_be_in_viewport()
    page.click("#s1-t3 .caused")
    expect(page.locator("#s1-t3 .diff")).to_contain_text("def tip")


def test_a_colleagues_session_is_read_from_its_checkpoint(visit, home, tmp_path):
    repo = Repo(home)
    colleague = ClaudeLog(tmp_path, "/Users/colleague/checkout", start=repo.now)
    colleague.prompt("Add tax")
    repo.write(colleague, "tax.py", code("tax"))
    save_checkpoint(repo, "a3b2c4d5e6f7", {"0/full.jsonl": colleague.path.read_bytes()}, colleague.id)
    repo.commit("Tax\n\nEntire-Checkpoint: a3b2c4d5e6f7")
    page = visit(repo)
    line(page, "def tax").click()
    expect(page.locator(".writing:visible")).to_contain_text("+def tax")
    expect(page.locator(".session")).to_contain_text("read from the repository")
    expect(page.locator(".card h1")).to_have_text("Add tax")
    expect(page.locator(".card .source")).to_have_count(0)


def test_a_repositorys_text_stays_text(visit, home):
    repo = Repo(home)
    repo.git("checkout", "-b", "<img/src=x/onerror=window.ran=1>")
    log = repo.session(MARKUP)
    repo.write(log, f"{MARKUP}.html", f"{MARKUP}</script>\n\x1b[31m\rsecond\u2028line\n{code('tax')}")
    repo.commit(MARKUP, by=log)
    page = visit(repo)
    line(page, "onerror").click()
    expect(page.locator(".writing:visible")).to_contain_text(MARKUP)
    expect(page.locator(".rows [data-line]")).to_have_count(5)
    expect(page.locator("main script, [onerror], main img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_large_diff_loads_file_by_file_and_page_by_page(serve, page, home):
    repo = Repo(home)
    log = repo.session("Write much")
    for name in "abz":
        repo.write(log, f"{name}.py", code(name * 3, 1500))
    log.prompt("Add one more")
    repo.append(log, "z.py", code("last"))
    repo.commit("Much", by=log)
    page.goto(serve(*OPEN, cwd=repo.path).address)
    expect(page.locator("#f0 [data-line]")).to_have_count(600)
    page.click("#f0 [data-action=later]")
    expect(page.locator("#f0 [data-line]")).to_have_count(1200)
    expect(page.locator("#f0 .cut")).to_have_text("Show 300 more lines")
    page.click("#p2 .pick")
    expect(line(page, "def last")).to_be_in_viewport()
    expect(page.locator("#f2 [data-line]")).to_have_count(23)
    page.click("#f2 [data-action=earlier]")
    expect(page.locator("#f2 [data-line]")).to_have_count(623)
    expect(page.locator("#f2 [data-line]").first).to_have_attribute("data-line", "881")

    (row := page.locator("#f2 [data-line='1000']")).evaluate("(row) => row.scrollIntoView({block: 'end'})")
    row.click()
    expect(page.locator(".writing:visible")).to_contain_text("zzz_part_998")
    page.reload()
    expect(page.locator(".writing:visible")).to_contain_text("zzz_part_998")
    expect(page.locator(".rows .chosen")).to_be_in_viewport()


def test_the_viewer_offers_the_branch_and_a_reload_follows_it(serve, page, repo):
    server = serve("serve", "--port", "0", cwd=repo.path)
    page.goto(server.address)
    page.click(".to-review")
    expect(page.locator(".commits li")).to_have_count(1)
    repo.write(repo.log, "fee.py", code("fee"))
    repo.commit("Fee")
    page.reload()
    expect(page.locator(".commits li")).to_have_count(2)
    revision = page.locator(".review").get_attribute("data-revision")
    asked = [f"revision={revision}&file=0", f"revision={revision}&file=9", "revision=gone&file=0"]
    assert [server.status(f"/fragments/review/diff?{query}") for query in asked] == [200, 404, 422]
    assert server.status("/fragments/review", headers={}) == 401
    repo.git("checkout", "main")
    page.reload()
    expect(page.locator(".state")).to_contain_text("is the default branch")


def test_the_demo_has_a_branch_to_review(serve, page):
    page.route(re.compile("/fragments/(?!review)"), lambda _: None)  # the link works before the token is accepted
    page.goto(serve("demo", "--port", "0").address)
    page.click(".to-review")
    expect(page.locator(".verdict")).to_contain_text("come from 5 prompts in 2 sessions")
    page.emulate_media(color_scheme="dark")
    line(page, "return min(").click()
    expect(page.locator(".writing:visible")).to_contain_text("apply_patch")
    assert serious_findings(page) == []


def test_the_file_works_without_scripts_and_holds_only_what_contributed(browser, repo, tmp_path):
    output_of("review", "-o", file := tmp_path / "review.html", cwd=repo.path)
    assert "private" not in file.read_text("utf-8").lower().replace("private key", "")
    with watched_page(browser, java_script_enabled=False, offline=True) as page:
        page.goto(file.as_uri())
        line(page, "tip_part_1").click()
        expect(page.locator(".told .asked:visible")).to_have_text("Add a tip")
        expect(page.locator(".writing:visible")).to_contain_text("+def tip")
        expect(page.locator(".card h1")).to_have_text("Add tax")
    output_of("review", "-o", file, "--all-prompts", cwd=repo.path)
    assert "A private answer" in file.read_text("utf-8")


def test_the_file_states_its_cuts_and_counts_each_secret_once(home, tmp_path):
    repo, file = Repo(home), tmp_path / "review.html"
    log = repo.session(f"Use {github_token(1)}")
    repo.write(log, "big.py", f"KEY = '{github_token(1)}'\n" + code("big", 2100))
    repo.append(None, "cart.py", f"OTHER = '{github_token(2)}'\n")
    repo.commit("Big", by=log)
    told = backstory("review", "-o", file, cwd=repo.path).stderr.decode()
    assert "Masked 2 secrets" in told
    assert "101 more lines left out of this file" in file.read_text("utf-8")
    output_of("review", "-o", file, "--full", cwd=repo.path)
    assert "left out of this file" not in file.read_text("utf-8")


@pytest.mark.parametrize(("button", "suffix"), [("HTML", ".html"), ("Markdown", ".md")])
def test_the_buttons_save_what_the_command_writes(serve, page, repo, tmp_path, button, suffix):
    page.goto(serve(*OPEN, cwd=repo.path).address)
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    output_of("review", "-o", file := tmp_path / f"review{suffix}", cwd=repo.path)
    saved, written = (re.sub(r'data-etag="\w+"', "", path.read_text("utf-8")) for path in (download.value.path(), file))
    assert saved == written


def test_the_pack_button_saves_the_reasons(serve, page, repo):
    page.goto(serve(*OPEN, cwd=repo.path).address)
    with page.expect_download() as download:
        page.get_by_role("button", name="Pack", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("It holds only the reasons for")
    assert "only the reasons" in " ".join(output_of("show", download.value.path()).split())


def test_a_prompt_that_moved_code_lights_it_up_and_leaves_it_to_its_writer(visit, repo):
    repo.log.prompt("Give tips their own file")
    repo.edit(repo.log, "tax.py", code("tip"), "")
    repo.write(repo.log, "tip.py", code("tip"))
    repo.commit("Move")
    page = visit(repo)
    moved = page.locator(".come", has_text="tip_part_1")
    expect(moved).to_have_attribute("data-cause", "p2")
    expect(moved).to_contain_text("moved by 3")
    page.locator("#p3 .pick").click()
    expect(page.locator(".cause.lit")).to_contain_text("moved lines 1–3")
    expect(moved).to_have_class(re.compile(r"\blit\b"))
    assert serious_findings(page) == []
