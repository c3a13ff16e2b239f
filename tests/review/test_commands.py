"""The two commands, as a user runs them."""

import pytest

from support.command import backstory, json_of, output_of
from support.repository import code


@pytest.fixture
def worked(repo):
    log = repo.session("An unrelated question, which is also the title")
    log.prompt("Add tax <b>now</b> for @team \x1b[2J")
    repo.write(log, "lib/tax.py", code("tax"))
    repo.append(None, "cart.py", "by_hand = True\n")
    repo.commit("Add tax", by=log)
    return repo


def test_review_in_a_terminal_from_a_subfolder(worked):
    printed = output_of("review", cwd=worked.path / "lib")

    assert printed.startswith("main..work · 1 commit · 2 files · +4\n3 of 4 added lines (75%) come from 1 prompt in 1")
    assert printed.index("Add tax <b>now</b>") < printed.index("lib/tax.py  +3  lines 1–3") < printed.index("No logged")
    assert "cart.py  +1  line 4" in printed
    assert "made the commit, and wrote 75% of its lines (0.95)" in printed
    assert "\x1b" not in printed


def test_its_sessions_are_those_of_list(worked):
    (listed,) = json_of("list")

    assert json_of("review", cwd=worked.path)["sessions"] == [{**listed, "commit_count": 1, "confidence": 0.95}]


def test_markdown_holds_only_the_prompts_that_contributed(worked, tmp_path):
    output_of("review", "-o", tmp_path / "summary.md", cwd=worked.path)

    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert "> Add tax &lt;b&gt;now&lt;/b&gt; for @&#8203;team" in summary
    assert "- `lib/tax.py` +3 (1–3)" in summary
    assert "unrelated" not in summary
    output_of("review", "-o", tmp_path / "summary.md", "--all-prompts", cwd=worked.path)
    assert "Prompt 1:\n\n> An unrelated question" in (tmp_path / "summary.md").read_text("utf-8")


def test_blame_from_a_subfolder(worked):
    first, second, blank, *_ = output_of("blame", "tax.py", "-L", "2,+2", cwd=worked.path / "lib").splitlines()

    assert first.startswith(worked.git("rev-parse", "HEAD")[:7] + " 1 Add tax <b>now</b>")
    assert first.endswith("2 │     tax_part_0 = compute_tax(basket, 0)")
    assert ("Add tax" in second, blank) == (False, "")


def test_blame_of_a_revision_and_of_a_buffer(worked):
    buffer = f"typed = True\n{code('tax')}"
    worked.put("buffer", buffer)
    worked.git("rm", "lib/tax.py")

    def ordinals(*options, **more):
        return [line["ordinal"] for line in json_of("blame", "lib/tax.py", *options, cwd=worked.path, **more)["lines"]]

    assert ordinals("--rev", "HEAD") == [2, 2, 2]
    assert ordinals("--contents", "-", stdin=buffer.encode()) == ordinals("--contents", "buffer") == [None, 2, 2, 2]
    assert output_of("blame", "lib/tax.py", "--rev=HEAD", "--contents=buffer", cwd=worked.path).startswith("(local)")


def test_commits_show_their_bodies(repo, tmp_path):
    reasons = "\n".join(f"Reason {number} <i>holds</i>." for number in range(1, 9))
    body = f"{reasons}\n\nSigned-off-by: Dev"
    repo.commit(f"Explain\n\n{body}")

    printed = output_of("review", cwd=repo.path)
    files = {}
    for format in ("md", "html"):
        output_of("review", "-o", tmp_path / f"review.{format}", cwd=repo.path)
        files[format] = (tmp_path / f"review.{format}").read_text("utf-8")

    assert json_of("review", cwd=repo.path)["commits"][0]["body"] == body
    assert "Explain\n        Reason 1 <i>holds</i>.\n" in printed
    assert "Reason 6 <i>holds</i>. … 46 more characters" in printed
    assert all("Reason 8 &lt;i&gt;holds" in text for text in files.values())
    assert not any("Signed-off-by" in text for text in (printed, *files.values()))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["review"], 1, "is not in a git repository"),
        (["review", "main", "--uncommitted"], 2, "only one of"),
        (["review", "--open"], 1, "is not in a git repository"),
        (["review", "--open", "--json"], 2, "only one of"),
        (["review", "--all-prompts"], 2, "need -o"),
        (["blame", "a.py"], 1, "is not in a git repository"),
        (["blame", "a.py", "-L", "5,2"], 2, "not a range of lines"),
    ],
)
def test_refusals(tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    (tmp_path / "a.py").touch()

    done = backstory(*arguments, cwd=tmp_path)

    assert (done.returncode, done.stdout) == (status, b"")
    assert message in done.stderr.decode()
