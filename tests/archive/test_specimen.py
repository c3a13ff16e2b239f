"""`version-1` was written by the first release that had an archive. It must open for ever, so it is never changed."""

import shutil
from pathlib import Path

import pytest

from support.archive import archive, archive_folder, generations, library, prompts_of
from support.claude import ClaudeLog

CLAUDE, FORGOTTEN = "996ad860-2a9a-504f-8861-aeafd0b2ae29", "7dbed579-ec83-5f9b-8aa3-1c40e858acfc"


@pytest.fixture(autouse=True)
def specimen(home):
    shutil.copytree(Path(__file__).with_name("version-1"), archive_folder())


def test_it_opens():
    assert sorted((each.source, each.run_id[:8], each.prompts_total, each.title) for each in library().list()) == [
        ("claude_code", "996ad860", 2, "Build it"),
        ("codex", "019cadc6", 2, "Cart discounts"),
        ("cursor", "1fdaa47a", 2, "Add a discount"),
        ("cursor", "b80c8fef", 2, "Cart discounts"),
        ("gemini_cli", "0c49e57f", 2, "Cart discounts"),
        ("opencode", "ses_e2ca", 2, "Cart discounts"),
    ]
    assert [library().read(id).session.tokens for id in (CLAUDE, "019c", "0c49", "ses_")] == [330, 880, 880, 880]
    assert [hit.run_id for hit in library().search('"whole output of the build"', deep=True)] == [CLAUDE]
    assert library().doctor_report().value.unreadable == []


def test_it_is_restored_and_continued(home):
    library().archivist.restore(CLAUDE)
    assert (home / f".claude/projects/-home-dev-shop/{CLAUDE}/tool-results/build.txt").exists()
    ClaudeLog(home, id=CLAUDE).prompt("Once more", uuid="later")
    ClaudeLog(home, id=FORGOTTEN).prompt("Never mind")

    report = archive()

    assert (report.added, report.updated, len(generations())) == (0, 1, 6)
    assert prompts_of(CLAUDE) == ["Build it", "Ship it", "Once more"]
