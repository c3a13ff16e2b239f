"""An author packs a branch, and a colleague who has none of the logs asks about it."""

import json
import os
import shutil
import sys

import pytest

from backstory import BackstoryError, Library, Renderer, read
from backstory._config import config_path
from backstory._library.packs import PackContents
from backstory._packs import files
from backstory._review.git.repository import Repository
from support import secrets
from support.claude import ClaudeLog
from support.command import backstory, json_of, output_of
from support.library import library_in
from support.packs import compressed, records_in
from support.repository import Repo, code
from support.story import LOG_WRITERS, Story

TAX = "Add a module that works out the tax for each basket in the shop, with the usual rates"
FEES = "Add a module that works out the fees for each delivery from the shop, by its weight"


@pytest.fixture
def repo(home):
    """One session has a private prompt, and then two that each make a commit, the second quietly."""
    repo = Repo(home)
    repo.log = log = repo.session("Draft my letter to the landlord about the okapi in the garden")
    log.say("Here is the letter.")
    log.prompt(TAX)
    repo.write(log, "tax.py", f"{code('tax')}API_TOKEN = '{secrets.github_token()}'\n")
    repo.commit("Add tax", by=log)
    log.prompt(FEES)
    repo.put("fees.py", code("fees"))
    log.run(f"cd {repo.path} && cat > {repo.path}/fees.py <<'END'\n{code('fees')}END", "")
    repo.commit("Add fees", "--quiet", by=log, command="git add -A && git commit -q -m 'Add fees'")
    log.say("The fees are in.")
    return repo


@pytest.fixture
def colleague(repo, tmp_path_factory):
    """The options that run a command in another home, in a clone that is named otherwise and has no remote."""
    home = tmp_path_factory.mktemp("colleague")
    shutil.copytree(repo.path, home / "checkout")
    return {"cwd": home / "checkout", "env": {**os.environ, "HOME": str(home), "USERPROFILE": str(home)}}


def pack(repo, path, range=None, **options):
    with repo.reviewer(range) as reviewer:
        path.write_bytes(PackContents.of_range(reviewer, repo.library().sealer, **options).pack().data)
    return path


def reader_of(*paths, warn=None):
    return library_in(paths[0].parent / "nobody", from_paths=paths, warn=warn or pytest.fail)


def prompts(library, id):
    return [prompt.text for prompt in library.read(id).session.prompts]


@pytest.mark.parametrize("whole", [[], ["--whole"]])
def test_a_colleague_gets_the_same_answers(repo, colleague, tmp_path, whole):
    output_of("pack", *whole, "-o", tmp_path / "work.pack", cwd=repo.path)

    for command in (["why", "tax.py:1-4"], ["why", "fees.py:2"], ["review"]):
        mine, theirs = json_of(*command, cwd=repo.path), json_of(*command, "--from", tmp_path, **colleague)
        for session in () if whole else (*mine.get("sessions", ()), *theirs.get("sessions", ())):
            del session["title"]  # the author's quotes the private prompt
        assert theirs == mine
    assert [link["method"] for commit in mine["commits"] for link in commit["links"]] == ["commit_ref"] * 2


def test_a_session_that_only_made_the_commit_is_named_without_its_prompts(home, tmp_path):
    repo = Repo(home)
    writer, committer = repo.session(TAX), repo.session("Commit whatever there is, and feed the okapi")
    repo.write(writer, "tax.py", code("tax"))
    repo.commit("Add tax", by=committer)

    library = reader_of(pack(repo, tmp_path / "a.pack"))

    assert {link.session for link in library.review(repository=repo.path).commits[0].links} == {writer.id, committer.id}
    assert prompts(library, committer.id) == ["[…]"]


def test_it_says_what_went_in(repo, tmp_path):
    repo.git("remote", "add", "origin", f"https://ada:{secrets.password()}@git.example/shop/till.git")

    done = backstory("pack", "main..work", "--author", "Ada", "-o", path := tmp_path / "a.pack", cwd=repo.path)

    assert done.stdout.decode().startswith(f"{repo.log.id}  2 of 3 prompts")
    assert "only the reasons for main..work: 2 prompts of 1 session. Masked 1 secret." in done.stderr.decode()
    header = records_in(path.read_bytes())[0]
    assert header["author"] == "Ada"
    assert header["repository"] == {"remote": "git.example/shop/till", "root_commit": repo.git("rev-parse", "main")}
    report = json_of("pack", "--session", repo.log.id[:6], "-o", path)
    assert (report["masked"], [(row["whole"], row["prompts"]) for row in report["sessions"]]) == (1, [(True, 3)])
    assert records_in(path.read_bytes())[0]["repository"] == header["repository"]


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("git@GitHub.com:shop/till.git", "github.com/shop/till"),
        ("ssh://git@git.example:2222/shop/till/", "git.example/shop/till"),
        ("https://a@b:c@git.example/shop/till?token=c", "git.example/shop/till"),
        ("https://ada:1/2@git.example/shop", ""),
        ("file:///srv/till.git", ""),
        ("C:/repos/till", ""),
        ("repos/till", ""),
    ],
)
def test_a_remote_is_named_without_credentials(home, url, address):
    repo = Repo(home, start=False)
    repo.git("remote", "add", "origin", url)

    assert Repository(repo.path).address == address


def test_every_view_says_what_was_left_out_and_who_claims_it(repo, colleague, tmp_path):
    path = pack(repo, tmp_path / "my work.pack", author="Ada")
    for name in ("a.html", "a.md"):
        output_of("show", path, "-o", tmp_path / name, **colleague)

    for view in (output_of("show", path, **colleague), *(file.read_text("utf-8") for file in tmp_path.glob("a.*"))):
        assert all(
            words in " ".join(view.split()) for words in ("unverified", "only the reasons", "prompt was left out")
        )
    assert b"by Ada (unverified). It holds only" in backstory("show", path, "--json", **colleague).stderr
    for command in (["list"], ["search", "tax"], ["review"], ["why", "tax.py:1"]):
        said = " ".join(output_of(*command, "--from", path, **colleague).split())
        assert "reasons from a pack by Ada (unverified)" in said
    assert f"--prompt 2 --from '{path}'" in said


def test_packs_of_one_session_merge_and_its_log_beats_them(repo, tmp_path):
    first, second = pack(repo, tmp_path / "1.pack", "HEAD~1"), pack(repo, tmp_path / "2.pack", "HEAD")

    assert prompts(reader_of(second), repo.log.id) == ["[…]", "[…]", FEES]
    assert prompts(reader_of(second, first), repo.log.id) == ["[…]", TAX, FEES]
    author = library_in(repo.home, from_paths=[first, second])
    assert len(author.list()) == 1
    assert "okapi" in prompts(author, repo.log.id)[0]


def test_a_configured_folder_may_hold_packs_under_any_name_beside_logs(repo, tmp_path):
    pack(repo, tmp_path / "reasons.jsonl.zst")
    (tmp_path / "pack-1a2b.pack").write_bytes(b"PACK\0\0\0\2")
    ClaudeLog(tmp_path).prompt("Another")
    shutil.rmtree(repo.home / ".claude")
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f"[logs]\nfolders = ['{tmp_path}']\n")

    done = backstory("doctor", "--json")

    report = json.loads(done.stdout)
    assert report["unreadable"] == []
    assert [place["sessions"] for place in report["places"] if place["agent"] == "any agent"] == [2]


@pytest.mark.parametrize("log_format", ["claude", "codex", "opencode", "cursor-editor"])
def test_from_takes_a_single_log(tmp_path, log_format):
    path = LOG_WRITERS[log_format](tmp_path, Story())

    assert [session.prompts_total for session in Library(from_paths=[path]).list()] == [2]


def test_the_library_refuses_a_missing_path_and_a_bare_one(tmp_path):
    with pytest.raises(BackstoryError, match=r"gone\.pack does not exist"):
        Library(from_paths=[tmp_path / "gone.pack"])
    with pytest.raises(BackstoryError, match="must be a list"):
        Library(from_paths=str(tmp_path))


def two_sessions(home, path):
    logs = [ClaudeLog(home), ClaudeLog(home)]
    for log, prompt in zip(logs, (TAX, FEES), strict=True):
        log.prompt(prompt)
    library = library_in(home)
    path.write_bytes(PackContents.of_sessions([library.open(log.id) for log in logs], library.sealer).pack().data)
    return logs


def test_a_pack_is_read_like_a_log_also_once_it_is_compressed_anew(home, tmp_path):
    first, second = two_sessions(home, path := tmp_path / "two.pack")
    (again := tmp_path / "again").write_bytes(compressed(records_in(path.read_bytes())))

    for each in (path, again):
        assert TAX.encode() in Renderer().render(read(each))
        assert FEES.encode() in Renderer().render(read(each, session=second.id[:8]))
    assert b"first of 2 sessions" in backstory("show", path).stderr
    assert {session.run_id for session in reader_of(again).list()} == {first.id, second.id}


def test_a_warm_list_reads_only_the_headers(home, tmp_path, monkeypatch):
    two_sessions(home, tmp_path / "two.pack")
    library = library_in(tmp_path / "nobody", from_paths=[tmp_path / "two.pack"], cache_folder=tmp_path / "cache")
    monkeypatch.delattr(files.PackReader, "sessions")
    cold = library.list()
    monkeypatch.delattr(files, "read_frame")

    assert len(cold) == 2
    assert library.list() == cold


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-40], "is cut short"),
        (lambda data: b"", "is cut short"),
        (lambda data: b"hello", "is not a pack"),
        (lambda data: compressed([records_in(data)[0] | {"version": 2}]), "upgrade backstory"),
    ],
    ids=["cut", "empty", "no pack", "later"],
)
def test_a_bad_pack_is_named_once_and_the_others_are_read(home, tmp_path, spoil, cause):
    two_sessions(home, good := tmp_path / "good.pack")
    (bad := tmp_path / "bad.pack").write_bytes(spoil(good.read_bytes()))
    warnings = []

    assert len(reader_of(bad, good, warn=warnings.append).list()) == 2

    (warning,) = warnings
    assert warning.startswith(str(bad)) and cause in warning
    with pytest.raises(BackstoryError, match=cause):
        read(bad)


def test_a_damaged_session_costs_only_itself(home, tmp_path):
    first, _ = two_sessions(home, path := tmp_path / "two.pack")
    data = bytearray(path.read_bytes())
    data[-2] ^= 1  # in the last frame's checksum
    path.write_bytes(data)
    warnings = []

    assert [session.run_id for session in reader_of(path, warn=warnings.append).list()] == [first.id]
    assert warnings == [f"{path} is a damaged pack: it cannot be decompressed"]


def test_no_path_in_a_pack_is_opened(repo, tmp_path):
    trap = Repo(tmp_path, "trap")
    (trap.path / "sub").mkdir()
    text = json.dumps(records_in(pack(repo, path := tmp_path / "a.pack").read_bytes()))
    header, *records = json.loads(text.replace("~/shop", (trap.path / "sub").as_posix()))
    path.write_bytes(compressed([header | {"repository": None}, *records]))
    library, looked_at = reader_of(path), []
    sys.setprofile(lambda frame, event, _: looked_at.extend(frame.f_locals.values()) if is_lookup(frame) else None)
    try:
        (row,) = library.listing().value.rows
        library.review(repository=repo.path)
        PackContents.of_sessions([library.open(repo.log.id)], library.sealer).pack()
    finally:
        sys.setprofile(None)

    assert row.project == "sub"
    assert looked_at and not any(str(trap.path) in str(value) for value in looked_at)


def is_lookup(frame):
    return frame.f_code.co_name in ("lexists", "stat", "is_dir", "open")


def test_it_overwrites_nothing_but_a_pack_and_writes_no_empty_one(repo, tmp_path):
    over_a_file = backstory("pack", "-o", "tax.py", cwd=repo.path)
    unexplained = backstory("pack", "HEAD~2", "-o", tmp_path / "a.pack", cwd=repo.path)

    assert (over_a_file.returncode, unexplained.returncode) == (1, 1)
    assert b"exists and is not a pack" in over_a_file.stderr and repo.text("tax.py").startswith("def tax")
    assert b"nothing to share" in unexplained.stderr and not any(tmp_path.iterdir())
