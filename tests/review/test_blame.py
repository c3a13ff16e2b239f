import pytest

from backstory._errors import BackstoryError
from support.repository import code


def authors(blame):
    subjects = {None: None} | {commit["oid"]: commit["subject"] for commit in blame["commits"]}
    return [(line["line"], subjects[line["oid"]], line["ordinal"]) for line in blame["lines"]]


def test_lines_are_traced_past_a_rename_a_formatter_and_the_work_tree(repo):
    log = repo.session()
    repo.append(log, "cart.py", code("tax", 2))
    repo.commit("Tax")
    repo.git("mv", "cart.py", "basket.py")
    repo.commit("Rename")
    repo.put("basket.py", repo.text("basket.py").replace("    tax", "\ttax"))
    repo.commit("Format")
    log.prompt("Add a fee")
    repo.edit(log, "basket.py", "def total", code("fee", 1) + "def total")
    repo.append(None, "basket.py", "by_hand = True\n")

    blame = repo.blame("basket.py")

    old = [(number, "Start", None) for number in (2, 3, 4)]
    assert authors(blame) == [(1, None, 2), *old, (5, "Tax", 1), (6, "Format", 1), (7, None, None)]
    assert [prompt["text"] for prompt in blame["prompts"]] == ["Do it", "Add a fee"]
    assert authors(repo.blame("basket.py", 4, 5)) == [(4, "Start", None), (5, "Tax", 1)]


def test_an_old_brace_is_not_its_new_neighbours(repo):
    repo.put("a.js", "function tax() {\n  return fixed;\n}\n")
    repo.commit("By hand")
    repo.edit(repo.session(), "a.js", "  return fixed;", "  return lookup(region);")
    repo.commit("Look up")

    assert authors(repo.blame("a.js")) == [(1, "By hand", None), (2, "Look up", 1), (3, "By hand", None)]


def test_an_untracked_file_and_an_empty_one(repo):
    repo.write(repo.session(), "tax.py", code("tax", 1))
    repo.put("empty.py", "")

    assert authors(repo.blame("tax.py")) == [(1, None, 1)]
    assert authors(repo.blame("empty.py")) == []


@pytest.fixture
def removed(repo):
    """The tag `then` has lib/tax.py, which two prompts wrote. Its folder is gone since."""
    log = repo.session()
    repo.write(log, "lib/tax.py", code("tax", 2))
    repo.commit("Tax")
    log.prompt("Add a fee")
    repo.append(log, "lib/tax.py", code("fee", 1))
    repo.put("logo.png", b"\0")
    repo.commit("Fee")
    repo.git("tag", "-a", "-m", "Then", "then")
    repo.git("rm", "-r", "lib")
    repo.commit("Remove")
    return repo


def test_a_file_as_it_was_needs_no_work_tree(removed):
    expected = [(1, "Tax", 1), (2, "Tax", 1), (3, "Fee", 2)]
    bare = removed.clone("--bare")

    assert authors(removed.blame("lib/tax.py", rev="then")) == expected
    assert authors(removed.blame("lib/tax.py", rev=":/Tax")) == expected[:2]
    assert authors(bare.blame("lib/tax.py", rev="then")) == expected
    assert authors(bare.blame("cart.py", 1, 1)) == [(1, "Start", None)]


def test_a_revision_ignores_what_is_on_the_disk(repo):
    repo.put("cart.py", "changed = True\n")

    assert authors(repo.blame("cart.py", rev="HEAD")) == [(number, "Start", None) for number in (1, 2, 3)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_unsaved_buffer_takes_the_files_place(repo, ending):
    log = repo.session()
    repo.append(log, "cart.py", code("tax", 1))
    repo.commit("Tax")
    log.prompt("Add a fee")
    repo.append(log, "cart.py", code("fee", 1))
    saved = repo.text("cart.py")

    blame = repo.blame("cart.py", contents=f"typed = True\n{saved}".replace("\n", ending).encode())

    old = [(number, "Start", None) for number in (2, 3, 4)]
    assert authors(blame) == [(1, None, None), *old, (5, "Tax", 1), (6, None, 2)]
    assert repo.text("cart.py") == saved


def test_a_buffer_of_a_file_that_is_not_on_the_disk(removed):
    assert authors(removed.blame("new/file.py", contents=b"typed = True")) == [(1, None, None)]
    buffer = f"typed = True\n{code('fee', 1)}".encode()
    assert authors(removed.blame("lib/tax.py", rev="then", contents=buffer)) == [(1, None, None), (2, "Fee", 2)]


@pytest.mark.parametrize(
    ("arguments", "version", "message"),
    [
        (["cart.py"], {"rev": "nope"}, "nope names no commit"),
        (["cart.py"], {"rev": "--all"}, "--all names no commit"),
        (["cart.py"], {"rev": ""}, "names no commit"),
        (["lib/tax.py"], {}, "does not exist; .* --rev"),
        (["lib/tax.py"], {"rev": "HEAD"}, "does not exist in HEAD"),
        (["lib/*.py"], {"rev": "then"}, "does not exist in then"),
        (["lib/tax.py", 4], {"rev": "then"}, "has only 3 lines in then"),
        (["lib"], {"rev": "then"}, "is a folder"),
        (["."], {"rev": "then"}, "is a folder"),
        (["lib"], {"rev": "then", "contents": b"text"}, "is a folder"),
        (["logo.png"], {"rev": "then"}, "is binary"),
        (["cart.py"], {"contents": b"\0"}, "is binary"),
        (["cart.py", 2], {"contents": b"one\n"}, "has only 1 line"),
        (["../elsewhere.py"], {"rev": "then"}, "elsewhere.py is not in a git repository"),
    ],
)
def test_what_version_cannot_be_blamed(removed, arguments, version, message):
    with pytest.raises(BackstoryError, match=message):
        removed.blame(*arguments, **version)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nope.py"], "does not exist"),
        (["."], "is a folder"),
        (["logo.png"], "is binary"),
        (["cart.py", 4], "has only 3 lines"),
        ([".git/HEAD"], "work tree"),
    ],
)
def test_what_cannot_be_blamed(repo, arguments, message):
    repo.put("logo.png", b"\0")

    with pytest.raises(BackstoryError, match=message):
        repo.blame(*arguments)
