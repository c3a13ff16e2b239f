import pytest

from support.claude import ClaudeLog
from support.server import Server


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def log(home):
    """Two prompts, with an edit, a failure and a subagent."""
    log = ClaudeLog(home)
    log.prompt("Add a discount to the cart")
    log.say("Let me look.")
    log.edit("cart.py", "return total", "return total * 0.9")
    log.run("pytest -q", "1 failed: test_rounding", failed=True)
    helper = log.spawn("Find every caller")
    helper.run("grep -rn total", "checkout.py:7")
    helper.say("There is one caller.")
    log.say("The discount is **applied**:\n\n```python\ndef total(): return 9\n```\n\n| a | b |\n|---|--:|\n| 1 | 2 |")
    log.prompt("Now explain the rounding")
    log.say("It rounds half up.")
    return log


@pytest.fixture
def long_log(home):
    log = ClaudeLog(home, "/home/dev/atlas", branch="maps")
    for number in range(1, 121):
        log.prompt(f"Task number{number}")
        log.run(f"make part{number}", "built")
        log.say(f"Finished {number}.")
    return log
