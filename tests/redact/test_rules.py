import pickle

import pytest

from backstory._config import load_config
from backstory._errors import BackstoryError
from backstory._redact import Redactor, Rules


def test_a_pattern_hides_its_match_or_just_its_group():
    redactor = Redactor(Rules(patterns=[r"ACME-\d+", r"badge (\w+)"]))
    assert redactor.mask("é ACME-12\\nbadge blue") == "é xxxxxxx\\nbadge xxxx"


def test_an_exception_keeps_what_it_matches():
    redactor = Redactor(Rules(exceptions=[r"@example\.com$"]))
    assert redactor.mask("me@example.com me@test.org") == "me@example.com xx@xxxx.xxx"


def test_rules_are_immutable_and_picklable():
    rules = Rules(patterns=["a"])
    assert pickle.loads(pickle.dumps(rules)) == rules == Rules(patterns=("a",))
    with pytest.raises(AttributeError):
        rules.patterns = ()


@pytest.mark.parametrize(("patterns", "named"), [(["(open"], r"\(open"), ([3], "3"), ("abc", "list")])
def test_a_bad_rule_is_named_and_nothing_is_logged(patterns, named, capfd):
    with pytest.raises(BackstoryError, match=named):
        Rules(patterns=patterns)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("rule", "advice"), [(r'"\bACME-[0-9]+"', r"write '\bACME-[0-9]+'"), (r'"ACME-\d+"', "between single quotes")]
)
def test_a_backslash_between_double_quotes_is_explained(tmp_path, rule, advice):
    (tmp_path / "config.toml").write_text(f"[redaction]\npatterns = [{rule}]\n")
    with pytest.raises(BackstoryError) as caught:
        load_config(tmp_path / "config.toml")
    assert advice in str(caught.value)
