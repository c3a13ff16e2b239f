"""The review page says what git says, of the range that is asked for, as it is now."""

import json
import os
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support.command import backstory, output_of
from support.repository import Repo, code
from support.review_page import OPEN, line
from support.secrets import github_token, private_key

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these repositories have links and modes")


@pytest.fixture
def repo(home):
    repo = Repo(home)
    repo.log = repo.session("Add tax")
    repo.write(repo.log, "tax.py", code("tax"))
    repo.commit("Tax", by=repo.log)
    return repo


def start_from(repo, files):
    for name, content in files.items():
        repo.put(name, content)
    repo.commit("Before")
    repo.git("branch", "-f", "main")


def file(page, name):
    return page.locator(".change", has=page.locator("summary code").get_by_text(name, exact=True))


@pytest.mark.parametrize("is_committed", [True, False])
def test_odd_changes_are_told_and_counted_as_by_git(serve, page, repo, is_committed):
    texts = dict.fromkeys(["run.sh", "dos.txt", "cut.txt", "link"], "one\ntwo\nthree\n")
    start_from(repo, texts | {"unix.txt": "one\r\n", "ended.txt": "one", "logo.png": b"\0a", "old.py": code("old")})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").unlink()
    (repo.path / "link").symlink_to("cart.py")
    (repo.path / "old.py").rename(repo.path / "new.py")
    after = {"dos.txt": "one\r\ntwo\r\nthree\r\n", "cut.txt": "one\ntwo\nthree", "unix.txt": "one\n"}
    for name, content in (after | {"ended.txt": "one\n", "logo.png": b"\0b", "empty": ""}).items():
        repo.put(name, content)
    repo.git("add", "--all")
    if is_committed:
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
        repo.git("commit", "-m", "Odd")
    counts = [
        row.replace("-", "0").split()[:2] for row in repo.git("diff", "--cached", "--numstat", "main").split("\n")
    ]
    added, removed = (sum(map(int, column)) for column in zip(*counts, strict=True))

    page.goto(serve(*OPEN, *["--uncommitted"] * (not is_committed), cwd=repo.path).address)

    expect(page.locator(".review > .overview .origin")).to_contain_text(f"{len(counts)} files+{added} −{removed}")
    told = {  # each "?" is the sign of lines that no prompt explains
        "run.sh": ("mode changed from 100644 to 100755", "Its content is the same"),
        "dos.txt": ("line ends changed to CRLF", "onetwothree?oneCRLFtwoCRLF"),
        "unix.txt": ("line ends changed to LF", "oneCRLF?one"),
        "cut.txt": ("final newline removed", "three?threeno newline at end of file"),
        "ended.txt": ("final newline added", "oneno newline at end of file?one"),
        "link": ("changed from a file to a symbolic link", "onetwothree"),
        "logo.png": ("binary", "The binary files differ"),
        "new.py": ("renamed from old.py", "Its content is the same"),
        "empty": ("", "The file is empty"),
    } | ({"vendor": ("submodule", "Subproject commit 1111")} if is_committed else {})
    for name, (note, body) in told.items():
        file(page, name).scroll_into_view_if_needed()
        expect(file(page, name).locator("summary .aside")).to_have_text(note)
        expect(file(page, name).locator("> :last-child")).to_contain_text(body)


def test_a_checkouts_own_line_ends_and_modes_are_no_change(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.fileMode", "false")
    repo.put("tax.py", code("tax").replace("\n", "\r\n"))
    (repo.path / "tax.py").chmod(0o755)
    repo.put("cart.py", f"{code('total')}by_hand = True\n".replace("\n", "\r\n"))

    files = repo.review(uncommitted=True).overview.files

    assert [(file.path, file.added, file.removed) for file in files] == [("cart.py", 1, 0)]


def test_a_file_that_becomes_a_submodule_is_still_masked_whole(repo):
    start_from(repo, {"vendor": f"{private_key()}\n"})
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.git("commit", "-m", "Vendor")

    with repo.reviewer() as reviewer:
        *gone, come = (row.text for hunk in reviewer.diffs([0]).value[0].hunks for row in hunk)

    assert come == f"Subproject commit {'1' * 40}"
    assert len(gone) == len(private_key().splitlines())
    assert set(gone).isdisjoint(private_key().splitlines()[1:-1])


def test_masked_values_that_differ_are_said_to(serve, page, repo):
    start_from(repo, {"keys.py": f"KEY = '{github_token(1)}'\nOLD = '{github_token(3)}'\n"})
    repo.put("keys.py", f"KEY = '{github_token(2)}'\nNEW = '{github_token(3)}'\n")
    repo.commit("Rotate")
    page.goto(serve(*OPEN, cwd=repo.path).address)
    expect(page.locator(".come [data-line='1'] small")).to_have_text("the masked part differs")
    expect(page.locator(".rows small")).to_have_count(1)
    assert not any(github_token(number)[8:] in page.content() for number in (1, 2, 3))


def test_a_choice_does_not_outlive_its_review(serve, page, repo):
    page.goto(serve("serve", "--port", "0", cwd=repo.path).address.replace("/?", "/review?"))
    line(page, "def tax").click()
    expect(page.locator(".writing:visible")).to_contain_text("+def tax")
    page.click("#p1 .pick")
    repo.git("checkout", "-b", "other", "main")
    log = repo.session("Add a fee")
    log.run("git status")
    repo.write(log, "fee.py", code("fee"))
    repo.commit("Fee", by=log)
    page.reload()
    expect(line(page, "def fee")).to_be_visible()
    expect(page.locator("#toast")).to_contain_text("The review has changed")
    expect(page.locator(".lit, .writing:visible")).to_have_count(0)
    revision = page.locator(".review").get_attribute("data-revision")
    page.go_back()
    expect(page).to_have_url(re.compile(f"revision={revision}$"))
    expect(page.locator(".lit")).to_have_count(0)


def test_the_first_visit_has_the_work_done_since_the_start(serve, page, repo):
    server = serve(*OPEN, cwd=repo.path)
    repo.write(repo.log, "fee.py", code("fee"))
    repo.commit("Fee")
    page.goto(server.address)
    expect(page.locator(".commits li")).to_have_count(2)


def test_a_wrong_range_is_reported_before_the_server_starts(repo):
    for wrong, cause in (["main..nowhere"], "nowhere names no commit"), (["--", "nothing.py"], "matches no file"):
        done = backstory(*OPEN, "--no-open", *wrong, cwd=repo.path)
        assert (done.returncode, done.stdout) == (1, b"")
        assert cause in done.stderr.decode()


def test_the_page_chooses_its_range(serve, page, repo):
    page.goto(serve(*OPEN, "--uncommitted", cwd=repo.path).address)
    expect(page.locator(".verdict")).to_contain_text("Choose another above")
    page.get_by_role("button", name="This branch").click()
    expect(page.locator("h1").first).to_have_text("main..work")

    repo.write(repo.log, "fee.py", code("fee"))
    repo.write(repo.log, "my notes/tip.py", code("tip"))
    page.get_by_role("button", name="Uncommitted work").click()
    expect(page.locator(".change summary code")).to_have_text(["fee.py", "my notes/tip.py"])
    for typed, shown in ("main..nowhere", ".state"), ("--uncommitted -- 'my notes'", ".review"):
        page.get_by_label("Range").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(f"{shown} h1").first).to_be_visible()
        expect(page.get_by_label("Range")).to_have_value(typed)
    expect(page.locator(".change summary code")).to_have_text(["my notes/tip.py"])
    page.go_back()
    expect(page.locator(".state")).to_contain_text("Nowhere names no commit")


def test_a_typed_range_is_checked_like_the_commands(serve, repo, tmp_path):
    repo.git("update-ref", "refs/pull/7/head", "HEAD")
    server, written = serve(*OPEN, cwd=repo.path), tmp_path / "written"
    refusals = {
        f"--output={written}": "is no range",
        f"main..--output={written}": "names no commit",
        "main..HEAD\0": "control characters",
        "--pr 0": "is no range",
        "--pr 8": "fetch",
        "-- ../elsewhere": "outside the repository",
        "-- 'tax.py": "left open",
        "x" * 3000: "bad parameter",
    }
    for typed, cause in refusals.items():
        with server.open(f"/fragments/review?range={quote(typed)}") as response:
            assert 400 <= response.status < 500
            assert cause in json.load(response)["error"]
    for typed in ("--pr 7", "#7", " main...work ", ":/Tax", "HEAD -- *.py"):
        assert b"tax.py" in server.get(f"/fragments/review?range={quote(typed)}")
    assert not written.exists()


def test_advice_is_set_as_code_on_the_page_and_left_out_of_a_pull_request(serve, page, repo, tmp_path):
    repo.put("fee.py", code("fee"))
    repo.commit("Fee\n\nEntire-Checkpoint: a3b2c4d5e6f7")
    page.goto(serve(*OPEN, cwd=repo.path).address)
    expect(page.locator(".overview .notice code")).to_contain_text("git fetch")
    expect(page.locator(".overview .notice")).not_to_contain_text("`")
    page.get_by_label("Range").fill("--pr 8")
    page.keyboard.press("Enter")
    expect(page.locator(".state code")).to_contain_text("git fetch")

    output_of("review", "-o", markdown := tmp_path / "review.md", cwd=repo.path)
    assert "checkpoints of 1 commit are missing" in markdown.read_text("utf-8")
    assert "git fetch" not in markdown.read_text("utf-8")
