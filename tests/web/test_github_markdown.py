"""The Markdown exports, as GitHub's own parser reads them."""

import re
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory._views import markdown_escape
from support.claude import ClaudeLog
from support.command import output_of
from support.repository import Repo, code

TAGS = set("main p br hr h2 h3 h4 em strong del code pre a ul ol li blockquote table thead tbody tr th td".split())
PIECES = [*"`*_~[]()<>!|\\#-:^ \n", "```", "\n\n", "- [ ] ", "\n|-|-|\n", "[^1]", "\n[^1]: a", "](/b.py:1)", "](b`c|d)"]
PIECES += ["<img src=x>", "![a](http://b)", "a", "[a]", "&#64;", "http://b.c/pull/1"]
UNTRUSTED = "<img src=x> ![a](http://b/c.png) | `d` [^1] </details>\n\n[^1]: note\n\n- [ ] task\n\n```"


def rendered(markdown):
    """Return the document's elements. Raw HTML is let through, so any that was not escaped shows up or breaks it."""
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options)
    return ElementTree.fromstring(f"<main>{html}</main>")


def texts(root, path):
    return ["".join(element.itertext()).strip() for element in root.iterfind(path)]


def exported(log, tmp_path):
    output_of("show", log.path, "-o", file := tmp_path / "session.md")
    return rendered(file.read_text("utf-8"))


def test_a_session_reads_as_it_does_in_the_viewer(log, tmp_path):
    root = exported(log, tmp_path)
    assert texts(root, "h3") == ["Prompt 1", "Prompt 2"]
    assert texts(root, "blockquote") == ["Add a discount to the cart", "Now explain the rounding"]
    assert "+return total * 0.9" in texts(root, "details/pre[@lang='diff']")[0]
    assert texts(root, "details/blockquote")[-1] == "There is one caller."
    assert texts(root, "table//td") == ["1", "2"] and texts(root, "p/strong") == ["applied"]


def test_each_message_stands_once_when_a_prompt_ends_on_a_call(home, tmp_path):
    log = ClaudeLog(home)
    log.prompt("Go")
    log.say("First message.")
    log.say("Last message.")
    log.run("make")
    assert re.findall(r"(\w+) message\.", "".join(exported(log, tmp_path).itertext())) == ["First", "Last"]


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("See [ref](/a.py:12).", "See ref (/a.py:12)."),
        ("[`b.py`](</my files/é.py>)", "b.py (/my files/é.py)"),
        ("[a.py](a.py) and [`b.py`](b.py)", "a.py and b.py"),
    ],
)
def test_a_link_to_a_file_keeps_its_path(source, read):
    root = rendered(markdown_escape.prose(source))
    assert texts(root, "p") == [read] and root.find(".//a") is None


def test_a_logs_text_stays_text_in_a_session_and_in_a_review(home, tmp_path):
    repo = Repo(home)
    log = repo.session(UNTRUSTED)
    log.say(UNTRUSTED)
    repo.write(log, "a|b.py", code("tax"))
    log.say(UNTRUSTED)
    repo.commit(UNTRUSTED, by=log)
    output_of("review", "-o", file := tmp_path / "review.md", cwd=repo.path)
    for root in (exported(log, tmp_path), rendered(file.read_text("utf-8"))):
        assert {element.tag for element in root.iter()} <= TAGS | {"details", "summary", "sub"}
        assert "<img src=x>" in "".join(root.itertext()) and "a|b.py" in texts(root, ".//code")
        assert "Exported by backstory" in texts(root, "p")[-1]


def test_quoted_text_notifies_no_one():
    issue = "https://github.com/acme/shop/issues/12"
    source = f"Ask @dev about #12, acme/shop#12, GH-12, !12, {issue}, <{issue}> and [this]({issue}#top)"
    for write in (markdown_escape.prose, markdown_escape.typed, lambda text: f"<p>{markdown_escape.html(text)}</p>"):
        root = rendered(write(source))
        assert root.find(".//a") is None and texts(root, ".//code")[0] == issue
        for span in root.iterfind(".//code"):
            span.text = ""
        assert not re.search(r"@\w|[#!/-]12", "".join(root.itertext()))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_no_text_comes_alive(text):
    for write in (markdown_escape.prose, markdown_escape.typed):
        root = rendered(f"{write(text)}\n\n# End")
        assert {element.tag for element in root.iter()} <= TAGS | {"h1"} and texts(root, "h1") == ["End"]
