import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest

from backstory._readers.agent import Machine
from backstory._readers.registry import BUILT_IN, agent_for
from support.writer import put


def test_each_built_in_agent_is_an_entry_point():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {name: resolve_name(target) for name, target in project["entry-points"]["backstory.agents"].items()}
    assert {name: agent.source for name, agent in declared.items()} == {each.source: each.source for each in BUILT_IN}


@pytest.mark.parametrize(
    ("settings", "days"),
    [
        ("", 30),
        ('{"general": {"sessionRetention": {"maxAge": "2w"}}} // a fortnight', 14),
        ('{"url": "http://a", /* long */ "general": {"sessionRetention": {"maxAge": "12m"}}}', 360),
        ('{"general": {"sessionRetention": {"enabled": false, "maxAge": "2d"}}}', None),
        ('{"general": {"sessionRetention": {"maxAge": "soon"}}}', None),
    ],
)
def test_for_how_long_gemini_keeps_logs(home, settings, days):
    put(home / ".gemini/settings.json", settings)
    assert agent_for("gemini_cli").kept_days(Machine(home)) == days
