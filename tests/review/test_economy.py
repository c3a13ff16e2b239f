"""An answer loads only the sessions that bear on it, and reads nothing twice."""

from contextlib import closing

import pytest

from backstory._index import cache
from backstory._readers.tail import Tail
from backstory._review.git.commits import add_changes, work_in_progress
from backstory._review.git.ranges import Request
from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching import shortlist
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.shortlist import FINGERPRINTS, Shortlist
from backstory._sources.folders import AgentFolder
from support.claude import ClaudeLog
from support.library import library_in
from support.repository import code, save_checkpoint

IMPORT = "from shop.catalogue import products\n"


@pytest.fixture
def bytes_read(monkeypatch):
    """This list gets the size of each batch of lines that any reader is fed."""
    sizes, feed = [], Tail._feed_lines

    def counting(tail, data, size, keep):
        sizes.append(size)
        feed(tail, data, size, keep)

    monkeypatch.setattr(Tail, "_feed_lines", counting)
    return sizes


def test_only_the_sessions_that_share_something_rare_are_loaded(repo, monkeypatch):
    monkeypatch.setattr(shortlist, "_BOILERPLATE", 3)
    for name in ("ant", "bee", "cat", "dog", "elk"):
        author = repo.session(f"Add {name}")
        author.write(f"{name}.py", IMPORT + code(name))
    repo.put("elk.py", IMPORT + code("elk"))
    repo.commit("Add elk")
    library = repo.library()
    library.list()
    loaded, load = [], cache.load_extracts

    def counting(connection, extractor, keys):
        found = list(load(connection, extractor, keys))
        loaded.extend(extractor for _ in found)
        return found

    monkeypatch.setattr(cache, "load_extracts", counting)

    assert [reason.session for reason in library.why(repo.path / "elk.py", 1).reasons] == [author.id]
    assert sorted(loaded) == ["fingerprints", "summary"]


def test_a_session_that_only_edited_the_draft_of_a_file_is_loaded_too(repo):
    drafter, dropper, stranger = map(repo.session, ("Draft tax", "Drop the draft", "Add a fee"))
    repo.write(drafter, "draft.py", code("tax"))
    repo.edit(dropper, "draft.py", code("tax"), "nothing_here = True\n")
    repo.write(stranger, "fee.py", "fee = lookup_fee(basket)\n")
    repo.put("tax.py", code("tax"))
    repository = Repository(repo.path)
    with closing(ScratchRepo(repository)) as scratch:
        commit, _ = work_in_progress(repository, scratch, only="tax.py")
        add_changes(scratch, [commit])

    drawn = Shortlist(repo.library()._index).for_commits([CommitFingerprints(commit)], [])

    assert {candidate.row.session.run_id for candidate in drawn} == {drafter.id, dropper.id}


def test_the_sources_are_asked_once_and_a_checkpoint_is_indexed_once(repo, tmp_path, monkeypatch, bytes_read):
    colleague = ClaudeLog(tmp_path, "/Users/colleague/checkout", start=repo.now)
    colleague.prompt("Add tax")
    repo.write(colleague, "tax.py", code("tax"))
    save_checkpoint(repo, "a3b2c4d5e6f7", {"0/full.jsonl": colleague.path.read_bytes()}, colleague.id, agent="")
    repo.commit("Add tax\n\nEntire-Checkpoint: a3b2c4d5e6f7")
    asked, refs = [], AgentFolder.refs
    monkeypatch.setattr(AgentFolder, "refs", lambda folder, warn: asked.append(folder) or refs(folder, warn))

    for expected in (colleague.path.stat().st_size, 0):
        bytes_read.clear()
        asked.clear()
        with repo.library().reviewer(repo.path, Request(None), chains=0) as reviewer:
            assert [prompt.text.text for prompt in reviewer.overview.value.prompts] == ["Add tax"]
        assert sum(bytes_read) == expected
        assert len(asked) == len(set(asked)) > 0


def test_a_lookup_keeps_a_session_that_another_command_drops_meanwhile(repo):
    log = repo.session("Add tax")
    repo.write(log, "tax.py", code("tax"))
    lookup = repo.library()._index.lookup(FINGERPRINTS)
    log.prompt("Go on")
    repo.library().list()

    assert [entry.row.session.run_id for entry, _ in lookup.take([], [log.id])] == [log.id]


def test_without_a_cache_a_log_is_still_read_once(repo, bytes_read):
    logs = [repo.session(f"Look at part {number}") for number in range(6)]
    repo.put("tax.py", code("tax"))
    repo.commit("Add tax")

    library_in(repo.home).why(repo.path / "tax.py", 1)

    assert sum(bytes_read) == sum(log.path.stat().st_size for log in logs)


def test_why_and_the_list_read_only_the_new_bytes_of_a_growing_log(repo, bytes_read):
    log, library = repo.session("Look around"), repo.library()

    for count, name in enumerate(("tax", "fee", "tip"), 2):
        log.prompt(f"Add {name}")
        repo.write(log, f"{name}.py", code(name))

        (reason,) = library.why(repo.path / f"{name}.py", 1).reasons
        log.say("Done")
        (session,) = library.pinned(library.copies()).list()

        assert (reason.session, reason.ordinal, session.prompts_total) == (log.id, count, count)
        assert sum(bytes_read) == log.path.stat().st_size


def test_a_followed_log_that_is_rewritten_in_place_is_read_anew(repo):
    log, library = repo.session("First"), repo.library()
    log.say(f"{'filler ' * 100} alpha {'filler ' * 100}")
    assert len(library.search("alpha")) == 1

    log.path.write_bytes(log.path.read_bytes().replace(b"alpha", b"gamma"))

    assert (len(library.search("alpha")), len(library.search("gamma"))) == (0, 1)


def test_a_log_that_is_lent_out_does_not_change(repo):
    log, library = repo.session("First"), repo.library()
    library.list()
    with library._index.borrow(library.copies()[0]) as lent:
        log.prompt("Second")

        assert library.list()[0].prompts_total == 2
        assert [turn.text for turn in lent.run.root.turns] == ["First"]
