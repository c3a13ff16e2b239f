"""A log's text stays text: in the viewer, in an exported page, and in a pull request."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from backstory._views import markdown_escape
from backstory._views.html.markup import prose
from support.claude import ClaudeLog
from support.command import output_of

MARKUP = "\"'><script>window.ran = 1</script><img src=https://example.com/a.png onerror=window.ran=1></pre></details>"
HOSTILE = f"""{MARKUP} {{{{ 7 * 7 }}}} \x1b[31m\u202e

[link](javascript:window.ran=1) ![image](https://example.com/b.png) [file](/etc/hosts) <https://example.com/c>
@someone fixes #12

```{MARKUP}
{MARKUP}
"""
PIECES = [*"`*_~[]()<>!|\\#-+=:$& \n\ta1.", "```", "\n\n", "    ", "> ", "- ", "1. ", "\n|-|\n", "\n|-|-|\n", "&#64;a"]
PIECES += ["<img src=x>", "![a](http://b)", "](http://b)", "](b)", "@a", "#1", "[a]: http://b", "<!--", "\r"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
# Like a pull request, this renders whatever HTML and images it is given.
permissive = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def hostile(home):
    log = ClaudeLog(home, f"/srv/{MARKUP[:11]}", branch=MARKUP)
    log.prompt(f"needle {HOSTILE}")
    log.say(HOSTILE, model=MARKUP)
    log.run(HOSTILE, HOSTILE, failed=True)
    log.call(MARKUP, {MARKUP: HOSTILE}, HOSTILE)
    log.write(MARKUP, HOSTILE)
    log.say(HOSTILE)
    return log


def assert_inert(page):
    page.click(".caused")
    expect(page.locator(".diff")).to_contain_text(MARKUP)
    expect(page.locator(".reply").last).to_contain_text("{{ 7 * 7 }}")
    expect(page.locator("body script, [onerror], img:not(.brand img)")).to_have_count(0)
    links = page.locator("main a:not([href^='#'])").evaluate_all("links => links.map(link => [link.href, link.rel])")
    assert {href for href, _ in links} == {"https://example.com/b.png", "https://example.com/c"}
    assert all("noreferrer" in rel for _, rel in links)
    assert page.evaluate("window.ran") is None
    assert not re.search("[\x1b\u202e]", page.content())


def test_in_the_viewer(serve, page, hostile):
    page.goto(serve().address)
    expect(page.locator(".row")).to_contain_text("<script>")
    page.fill("[name=q]", "needle")
    expect(page.locator(".snippet")).to_contain_text("<script>")
    assert_inert(page)


def test_in_an_exported_page(page, hostile, tmp_path):
    output_of("show", hostile.path, "-o", tmp_path / "session.html")
    page.goto((tmp_path / "session.html").as_uri())
    assert_inert(page)


def live_parts(markdown):
    """The HTML, the images, the odd links and the mentions that a pull request would act on."""
    for block in permissive.parse(markdown):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline"):
                yield token.content.strip()
            elif token.type == "image" or not str(token.attrs.get("href", "http")).startswith(("http", "mailto:")):
                yield token.type
            elif token.type == "text":
                yield from re.findall(r"@\w|#\d", token.content)


def test_in_exported_markdown(hostile, tmp_path):
    output_of("show", hostile.path, "-o", tmp_path / "session.md", "--full")
    markdown = (tmp_path / "session.md").read_text("utf-8")
    assert list(live_parts(markdown)) == ["<sub>", "</sub>", "<details><summary>5 steps</summary>", "</details>"]


@settings(max_examples=400)
@given(texts)
def test_no_text_comes_alive_in_markdown_or_swallows_what_follows(text):
    for markdown in (
        write(text)
        for write in (
            markdown_escape.prose,
            markdown_escape.typed,
            markdown_escape.text,
            markdown_escape.code,
            markdown_escape.fenced,
        )
    ):
        for whole in (f"{markdown}\n\n<hr>", f"{markdown_escape.quoted(markdown)}\n\n<hr>"):
            assert list(live_parts(whole)) == ["<hr>"]


def test_a_prompt_reads_as_it_was_typed():
    drawn = permissive.render(markdown_escape.typed("# see __init__.py\n  *a* <b>\n\n1. c"))
    assert drawn == "<p># see __init__.py<br />\n\xa0\xa0*a* &lt;b&gt;</p>\n<p>1. c</p>\n"


def test_ordinary_markdown_reads_the_same_when_written_anew():
    source = "A *b* **c** `d|e` snake_case [f](https://g.test) 1 < 2.\n\n- h\n- i\n\n3. j\n\n> k\n\n```py\nl\n```\n"
    source += "\n| m | n |\n|---|---|\n| `o\\|p` | q\\|r |\n"
    assert permissive.render(markdown_escape.prose(source)) == permissive.render(source)


@given(st.text("ab \n\t'\"#<&\\é\ufeff", max_size=40), st.sampled_from(["python", "json", "bash", "html", "nope"]))
def test_highlighting_changes_no_character(code, language):
    drawn = re.sub("<[^>]*>", "", prose(f"```{language}\n{code}\n```"))
    assert html.unescape(drawn) == code.rstrip("\n")


@pytest.mark.parametrize("text", ["*a " * 3000 + "a* " * 3000, "> " * 3000 + "a", "[" * 5000, "a" * 200_000])
def test_absurd_markdown_is_still_drawn(text):
    assert len(prose(text)) > len(text) / 4
    assert len(markdown_escape.prose(text)) > len(text) / 4


def test_a_terminal_loses_nothing_of_a_deeply_nested_reply(home):
    log = ClaudeLog(home)
    log.prompt("Go")
    log.say("> " * 30 + "innermost")
    assert "innermost" in output_of("show", log.path)


def test_a_reply_that_is_json_is_laid_out_and_keeps_its_characters(home):
    log = ClaudeLog(home)
    log.prompt("Review it")
    log.say(reply := r'{"findings":[{"body":"in __init__, say \"no\" to C:\\x ```"}]}')
    row = r'"body": "in __init__, say \"no\" to C:\\x ```"'
    assert f"\n      {row}\n" in html.unescape(re.sub("<[^>]*>", "", prose(reply)))
    assert f"\n      {row}\n" in markdown_escape.prose(reply)
    assert row in output_of("show", log.path)
    assert prose("{a} is *no* JSON").strip() == "<p>{a} is <em>no</em> JSON</p>"
