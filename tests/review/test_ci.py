"""What a job relies on: the formats, the required share, and a comment that GitHub takes."""

import json
import re

import pytest

from backstory._library.exports import export_review
from backstory._views.forges import forge_of
from backstory._views.review_markdown import review_markdown
from support import agent_trace
from support.command import backstory, output_of
from support.repository import code


@pytest.fixture
def worked(repo):
    log = repo.session("Add tax")
    repo.write(log, "lib/tax (new).py", code("tax"))
    repo.append(None, "cart.py", "by_hand = True\n")
    repo.commit("Add tax", by=log)
    return repo


def comment_on(repo, **options):
    with repo.reviewer() as reviewer:
        return review_markdown(export_review(reviewer, repo.library().sealer, "md", **options))


@pytest.mark.parametrize(("format", "suffix"), [("markdown", "md"), ("html", "html")])
def test_a_format_prints_what_its_suffix_writes(worked, tmp_path, format, suffix):
    output_of("review", "-o", file := tmp_path / f"review.{suffix}", cwd=worked.path)

    assert output_of("review", "--format", format, cwd=worked.path) == file.read_text("utf-8")


def test_with_a_format_the_file_has_any_name(worked, tmp_path):
    assert output_of("review", "-o", file := tmp_path / "review", "--format", "json", cwd=worked.path) == ""
    assert file.read_text("utf-8") == output_of("review", "--json", cwd=worked.path)


def test_too_few_reasons_fail_once_the_review_is_written(worked):
    assert backstory("review", "--min-explained", "75%", cwd=worked.path).returncode == 0
    assert backstory("review", "HEAD..HEAD", "--min-explained", "100", cwd=worked.path).returncode == 0
    assert backstory("review", "--min-explained", "100", "--", ":!cart.py", cwd=worked.path).returncode == 0

    done = backstory("review", "--format", "markdown", "--min-explained", "75.1", cwd=worked.path)

    assert (done.returncode, b"Add tax" in done.stdout) == (1, True)
    assert b"3 of 4 added lines, which is less than the 75.1%" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--min-explained 101", "from 0 to 100"),
        ("--min-explained nan", "from 0 to 100"),
        ("--min-explained 5 --open", "only one of"),
        ("--format markdown --json", "only one of"),
        ("--format json --whole", "markdown or html"),
        ("-o review.json", "must end in"),
    ],
)
def test_wrong_usage(options, cause):
    done = backstory("review", *options.split())

    assert (done.returncode, cause in done.stderr.decode()) == (2, True)


def test_an_agent_trace_record(worked):
    record = json.loads(output_of("review", "--format", "agent-trace", cwd=worked.path))

    agent_trace.validate(record)
    (prompt,) = record["metadata"]["backstory"]["prompts"]
    conversation = {
        "contributor": {"type": "ai", "model_id": "anthropic/claude-sonnet-4-5"},
        "ranges": [{"start_line": 1, "end_line": 3}],
        "related": [{"type": "prompt", "url": prompt["url"]}],
    }
    assert record["files"] == [{"path": "lib/tax (new).py", "conversations": [conversation]}]
    assert (record["version"], record["vcs"]["revision"]) == ("0.1.0", worked.git("rev-parse", "HEAD"))
    assert (prompt["ordinal"], prompt["headline"]) == (1, "Add tax")


def test_uncommitted_work_has_no_revision_and_no_links(worked):
    worked.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    worked.write(worked.session(), "tip.py", code("tip"))

    record = json.loads(output_of("review", "--uncommitted", "--format", "agent-trace", cwd=worked.path))

    agent_trace.validate(record)
    assert ("vcs" in record, [file["path"] for file in record["files"]]) == (False, ["tip.py"])
    assert "github.com" not in output_of("review", "--uncommitted", "--format", "markdown", cwd=worked.path)


@pytest.mark.parametrize(
    ("remote", "pages", "anchor"),
    [
        ("https://robot:opensesame@github.com/acme/shop.git", "https://github.com/acme/shop", "L1-L3"),
        ("git@github.com-work:acme/shop", "https://github.com/acme/shop", "L1-L3"),
        ("ssh://git@gitlab.example.com:2222/acme/web/shop.git", "https://gitlab.example.com/acme/web/shop/-", "L1-3"),
    ],
)
def test_lines_and_commits_are_linked(worked, remote, pages, anchor):
    worked.git("remote", "add", "origin", remote)
    head = worked.git("rev-parse", "HEAD")

    assert re.findall(r"\]\((.*?)\)", comment_on(worked)) == [
        f"{pages}/blob/{head}/lib/tax%20%28new%29.py#{anchor}",
        f"{pages}/blob/{head}/cart.py#L4",
        f"{pages}/commit/{head}",
    ]


def test_what_would_lead_nowhere_is_not_linked():
    forge = forge_of("github.com/acme/shop")

    assert forge_of("git.example.com/acme/shop") is forge_of("github.work/acme/shop") is forge_of("") is None
    assert forge.lines("1", "keys/xxxxxxxx.py", 1, 1) == ""
    assert forge.lines("1", "README.md", 1, 1).endswith("README.md?plain=1#L1")


def test_a_long_comment_keeps_its_headlines_and_counts_its_cuts(repo):
    log = repo.session()
    for number in range(60):
        log.prompt(f"Add part {number}. " + "Mind @a <b> & @c. " * 200)
        repo.write(log, f"part{number}.py", code(f"part{number}", 9 if number == 59 else 3))
    repo.commit("Add the parts", by=log)

    comment, full = comment_on(repo), comment_on(repo, full=True)

    assert 55_000 < len(comment) < 65_300 < len(full)
    assert re.findall(r"</strong> Add part (\d+)", comment) == list(map(str, range(60)))
    quoted = re.findall(r"(?m)^> Add part (\d+)", comment)
    assert "59" in quoted and re.search(rf"Left out for length:\*\* .*\b{60 - len(quoted)} chains", comment)
    assert "Left out" not in full
