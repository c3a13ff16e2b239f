import signal
import subprocess

from playwright.sync_api import expect

from support.command import COMMAND


def test_the_demo_shows_a_team_and_leaves_nothing_behind(page, home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [*COMMAND, "demo", "--team", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as demo:
        try:
            page.goto(demo.stdout.readline())
            page.click("#use-link")
            for member in "backend", "frontend", "platform":
                expect(page.locator("#sessions")).to_contain_text(member)
            page.get_by_role("link", name="Reviews").click()
            page.get_by_role("link", name="retry-webhooks").click()
            expect(page.locator("body")).to_contain_text("backend@team.example")
            expect(page.locator("#stage")).to_contain_text("Add jitter to retry delays")
        finally:
            demo.send_signal(signal.SIGTERM)
            said = demo.communicate(timeout=20)[1]

    assert (demo.returncode, len(said.splitlines())) == (0, 1), said
    assert [*tmp_path.iterdir(), *home.iterdir()] == []
