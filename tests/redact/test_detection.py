import json
import re

import pytest

from backstory._redact import EMAIL, Redactor, vendors
from backstory._redact.tokens import FAMILIES
from support.redaction_cases import CARRIERS, hidden_cases, readable_cases
from support.secrets import email, expand, github_token, password, private_key
from support.token_shapes import PUBLISHED_SHAPES

redactor = Redactor()
SHAPES = [(family.kind, family.prefix, family.body) for family in FAMILIES]
SHAPES += [(kind, "", shape) for kind, _, _, shape in vendors.MARKED]


def assert_masked_in_every_carrier(text, expected):
    masked = {name: redactor.mask(carry(text)) for name, carry in CARRIERS.items()}
    assert masked == {name: carry(expected) for name, carry in CARRIERS.items()}


def test_many_vendors_are_known():
    assert len({kind for kind, _, _ in SHAPES}) >= 150


@pytest.mark.parametrize(("kind", "prefix", "shape"), SHAPES)
def test_a_vendor_token_is_named_and_keeps_only_its_prefix(kind, prefix, shape):
    body = expand(shape)
    assert [finding.kind for finding in redactor.find(f"use {prefix}{body}, thanks")] == [kind]
    assert_masked_in_every_carrier(f"see\n{prefix}{body} now", f"see\n{prefix}{'x' * len(body)} now")


@pytest.mark.parametrize("shape", PUBLISHED_SHAPES)
def test_a_token_that_public_scanners_know_is_hidden(shape):
    parts = re.split(r"(\{\w+\})", shape.replace("{uuid}", "{h8}-{h4}-{h4}-{h4}-{h12}"))
    # Base 64 has its padding only at the end, where the shape spells it out.
    filled = [expand(part, shape + str(n)).replace("=", "/") if n % 2 else part for n, part in enumerate(parts)]
    hidden = "".join("x" * len(text) if n % 2 else "." * len(text) for n, text in enumerate(filled))
    assert re.fullmatch(f"see {hidden} now", redactor.mask(f"see {''.join(filled)} now"))


@pytest.mark.parametrize(("text", "expected"), hidden_cases())
def test_context_gives_a_value_away(text, expected):
    assert_masked_in_every_carrier(text, expected)


@pytest.mark.parametrize("text", readable_cases())
def test_a_look_alike_stays_readable(text):
    assert_masked_in_every_carrier(text, text)


@pytest.mark.parametrize("shown", [slice(None), slice(4), slice(3, None)], ids=["whole", "head", "tail"])
@pytest.mark.parametrize("joint", ["\n", "\n    "])
def test_a_private_key_is_one_finding(shown, joint):
    lines = private_key().split("\n")[shown]
    expected = [line if "KEY" in line else "x" * len(line) for line in lines]
    assert_masked_in_every_carrier(joint.join(lines), joint.join(expected))
    assert [finding.kind for finding in redactor.find(joint.join(lines))] == ["private key"]


@pytest.mark.parametrize("joint", [" ", ""])
def test_a_private_key_on_one_line(joint):
    begin, *body, end = private_key().split("\n")
    expected = joint.join([begin, *("x" * len(line) for line in body), end])
    assert_masked_in_every_carrier(joint.join([begin, *body, end]), expected)


def test_the_ends_of_two_keys_in_one_edit():
    old, new = (private_key(seed).split("\n", 3)[3] for seed in (1, 2))
    masked = json.loads(redactor.mask(json.dumps({"old": old, "new": new})))
    assert masked["new"] == masked["old"] == redactor.mask(old) != old


def test_triple_quotes():
    assert_masked_in_every_carrier(f'password = """{password()}"""', f'password = """{"x" * len(password())}"""')


def test_a_cookie_jar():
    line = ".app.test\tTRUE\t/\tTRUE\t0\tsid\t"
    assert_masked_in_every_carrier(line + expand("{a24}"), line + "x" * 24)


def test_the_flag_for_a_cookie_starts_a_word():
    text = f"run plan-b sid={expand('{a24}')}"
    assert redactor.mask(text) == text


def test_a_word_that_ends_like_that_flag_leaves_the_next_flag_its_space():
    start = "deploy plan-b -u admin -p "
    assert redactor.mask(start + password()) == start + "x" * len(password())


def test_a_long_text_is_masked_as_a_short_one_is():
    text = "\n".join([github_token(), f"password={password()}", f"run -k {expand('{a32}')}", email(), private_key()])
    filler = "\nplain words" * 20_000
    assert redactor.mask(text + filler) == redactor.mask(text) + filler != text + filler


def test_an_address_keeps_its_at_sign_and_dots():
    assert_masked_in_every_carrier("to <a.b+ci@mail.test.org>.", "to <x.xxxx@xxxx.xxxx.xxx>.")


def test_a_colour_code_inside_a_token_survives():
    assert redactor.mask(f"ghp_\x1b[m{github_token()[4:]}") == "ghp_\x1b[m" + "x" * 36


def test_findings_are_placed_in_characters_and_named_by_shape_first():
    text = f"é→😀\\n API_KEY={github_token()} {email()} DB_PASSWORD={password()}"
    found = [(text[finding.start : finding.end], finding.kind) for finding in redactor.find(text)]
    assert found == [(github_token(), "GitHub token"), (email(), EMAIL), (password(), "password")]


def test_a_value_of_any_length_is_hidden_whole():
    assert redactor.mask("API_TOKEN=" + expand("{a20000}")) == "API_TOKEN=" + "x" * 20000
