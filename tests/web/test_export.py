import resource

import pytest
from playwright.sync_api import expect

from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog
from support.command import backstory, transcript_of
from support.secrets import email, github_token, private_key


def export(log, path, *options):
    """The file's text, and what the user was told."""
    done = backstory("show", log.path, "-o", path, *options)
    assert (done.returncode, done.stdout) == (0, b""), done.stderr
    return path.read_text("utf-8"), done.stderr.decode()


def test_the_page_works_from_disk_without_scripts_or_network(browser, log, tmp_path):
    export(log, file := tmp_path / "session.HTML")
    with watched_page(browser, java_script_enabled=False, offline=True) as page:
        page.goto(file.as_uri())
        expect(page.locator("h1")).to_have_text("Add a discount to the cart")
        expect(page.locator("h1")).to_have_css("font-weight", "650")
        expect(page.locator(".call.error")).to_be_hidden()
        page.click("#t1 .caused")
        expect(page.locator(".call.error .output")).to_be_visible()
        page.locator(".chart a").last.click()
        expect(page.locator(":target")).to_have_id("t2")
        expect(page.locator("button, script")).to_have_count(0)
    with watched_page(browser) as page:
        page.goto(file.as_uri())
        page.click("#t1 .caused")
        assert serious_findings(page) == []


@pytest.mark.parametrize(("button", "suffix"), [("HTML", ".html"), ("Markdown", ".md")])
def test_the_viewers_button_saves_what_the_command_writes(serve, page, log, tmp_path, button, suffix):
    page.goto(serve().address)
    page.click("#share")
    page.fill("[name=first]", "02")
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#toast")).to_contain_text("Masking can miss some")
    assert download.value.suggested_filename.endswith(suffix)
    written, _ = export(log, tmp_path / f"session{suffix}", "--prompts", "2-", "--cost")
    assert download.value.path().read_text("utf-8") == written


def test_the_viewer_warns_of_cuts_and_can_lift_them(serve, page, home, tmp_path):
    log = ClaudeLog(home)
    log.prompt("Talk")
    log.run("cat long", "filler\n" * 1000)
    for number in range(299):
        log.say(f"Message {number}.")
    left_out = "leaves out 100 of 300 steps and the ends of long texts"
    page.goto(serve().address)

    def save(is_whole):
        page.click("#share")
        page.get_by_label("Leave nothing out").set_checked(is_whole)
        with page.expect_download() as download:
            page.get_by_role("button", name="Markdown").click()
        expect(page.locator("#toast")).to_contain_text("Saved")
        return download.value.path().read_text("utf-8"), page.inner_text("#toast")

    text, told = save(is_whole=False)
    assert "Message 250" not in text and left_out in text
    assert left_out in told and "Leave nothing out" in told
    text, told = save(is_whole=True)
    assert "Message 250" in text and "leaves out" not in told + text
    text, told = export(log, tmp_path / "session.md")
    assert left_out in told and "--full" in told


@pytest.mark.parametrize("name", ["session.html", "session.md"])
def test_each_secret_is_masked_and_counted_once(home, tmp_path, name):
    log, key = ClaudeLog(home), private_key()
    log.prompt(f"Use {github_token(1)} and write to {email()}")
    log.run(f"echo {github_token(1)}", github_token(1))
    log.write("key.pem", key)
    log.run("cat key.pem", key)
    log.run("cat long", f"{github_token(2)}\n" + "filler\n" * 1000 + f"{github_token(3)}\n")  # the last is cut off
    text, told = export(log, tmp_path / name)
    assert "Masked 3 secrets" in told and "can miss some" in told
    assert "masked 3 secrets" in text
    for hidden in (github_token(1)[4:], github_token(2)[4:], key.split("\n")[2], email()):
        assert hidden not in text


@pytest.mark.parametrize("name", ["session.html", "session.md"])
def test_a_range_holds_nothing_else_and_cuts_are_stated(long_log, tmp_path, name):
    long_log.run("cat long", "filler\n" * 1000 + "the very end")
    text, _ = export(long_log, tmp_path / name, "--prompts", "119-120")
    assert "only prompts 119–120 of 120" in text
    assert "make part119" in text and "part118" not in text and "number118" not in text
    assert "more characters left out" in text and "the very end" not in text
    text, _ = export(long_log, tmp_path / name, "--prompt", "-1", "--full")
    assert "only prompt 120 of 120" in text and "the very end" in text and "characters left out" not in text


def test_a_prompt_with_many_steps_does_not_crowd_out_the_others(home, tmp_path):
    log = ClaudeLog(home)
    for name, steps in (("busy", 300), ("quiet", 20)):
        log.prompt(name)
        for number in range(steps):
            log.run(f"{name} {number}")
    text, _ = export(log, tmp_path / "session.md")
    assert "120 more steps left out" in text and "`quiet 19`" in text


def test_a_failed_write_leaves_the_old_file(log, tmp_path):
    (file := tmp_path / "session.html").write_text("old")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = backstory("show", log.path, "-o", file, preexec_fn=fill_the_disk)
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


def test_the_log_is_never_overwritten(log, tmp_path):
    whole = log.path.read_bytes()
    (link := tmp_path / "session.md").symlink_to(log.path)
    done = backstory("show", log.path, "-o", link)
    assert done.returncode == 1 and b"is the log itself" in done.stderr
    assert log.path.read_bytes() == whole


@pytest.mark.parametrize("options", [["-o", "a.pdf"], ["-o", "a.md", "--json"], ["-o", "a.md", "--prompt", "0"]])
def test_wrong_usage(log, tmp_path, options):
    assert backstory("show", log.path, *options, cwd=tmp_path).returncode == 2
    assert not list(tmp_path.iterdir())


def test_the_viewer_saves_a_whole_session_as_a_pack_but_never_in_place_of_some_prompts(serve, page, log):
    page.goto(serve().address)
    page.click("#share")
    button = page.get_by_role("button", name="Pack", exact=True)
    page.fill("[name=first]", "2")
    expect(button).to_be_disabled()
    page.fill("[name=first]", "")
    with page.expect_download() as download:
        button.click()
    expect(page.locator("#toast")).to_contain_text("It holds 1 whole session")
    assert download.value.suggested_filename.endswith(".pack")
    assert transcript_of(download.value.path())["session"]["totals"] == transcript_of(log.path)["session"]["totals"]
