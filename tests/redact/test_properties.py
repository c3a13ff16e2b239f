import json

from hypothesis import given
from hypothesis import strategies as st

from backstory._redact import Redactor
from support.redaction_cases import hidden_cases, readable_cases
from support.secrets import email, github_token, private_key

redactor = Redactor()
WHOLE = [text for text, _ in hidden_cases()] + readable_cases() + [github_token(), email(), private_key()]
SCRAPS = [*"\n\"'\\ :=@\0\ud800é", "\\n", "\\u00e9", "\x1b[0m", "password", "password=", "token: |\n  "]
texts = st.lists(st.sampled_from(WHOLE) | st.sampled_from(SCRAPS) | st.text(max_size=5), max_size=8).map("".join)


@given(texts)
def test_masking_keeps_length_and_lines_and_adds_no_bytes(text):
    masked = redactor.mask(text)
    assert [len(line) for line in masked.split("\n")] == [len(line) for line in text.split("\n")]
    assert len(masked.encode(errors="surrogatepass")) <= len(text.encode(errors="surrogatepass"))
    assert len(json.dumps(masked)) <= len(json.dumps(text))


@given(texts)
def test_masked_text_holds_nothing_more_to_mask(text):
    masked = redactor.mask(text)
    assert redactor.mask(masked) is masked
    assert redactor.find(masked) == []


@given(st.lists(texts, max_size=6))
def test_masking_many_hides_what_masking_each_does(many):
    for together, text in zip(redactor.mask_many(many), many, strict=True):
        alone = redactor.mask(text)
        assert all(both == one or both in "x0078" for both, one in zip(together, alone, strict=True))


def test_a_number_behind_a_key_stays_a_number():
    text = json.dumps(
        {"htpasswd -b users ": 10**22, "cat > token <<EOF\n": 10**22, "<Password>": 10**22}, separators=(",", ": ")
    )
    assert redactor.mask(text) == text


def test_a_command_or_a_manifest_that_ends_with_its_string_leaves_the_json_around_it():
    text = json.dumps({"kind: Secret\nstringData:\n  co": True, "": ["mc alias set a http://b", None, 12345678]})
    assert redactor.mask(text) == text
    compact = json.dumps({"gh auth login --with-token <<EOF\n": True}, separators=(",", ":"))
    assert redactor.mask(compact) == compact


def test_context_does_not_reach_into_the_next_text():
    apart = ["DB_PASSWORD=", "hunter22", "password: |", "  hunter22"]
    assert redactor.mask_many(apart) == apart


@given(
    st.dictionaries(texts, texts | st.integers() | st.lists(texts | st.none(), max_size=3), max_size=3), st.booleans()
)
def test_json_stays_valid(document, ascii_only):
    masked = redactor.mask(json.dumps(document, ensure_ascii=ascii_only, separators=(",", ":")))
    assert len(json.loads(masked, object_pairs_hook=list)) == len(document)
