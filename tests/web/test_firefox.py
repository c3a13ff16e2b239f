"""The core flows in a second browser. The details are tested in Chromium."""

import pytest
from marionette_driver.keys import Keys

from support import firefox as support
from support.command import output_of
from support.repository import Repo, code


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with support.firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


def test_opening_steps_and_following_a_log(serve, firefox, log):
    firefox.driver.navigate(serve().address)
    firefox.expect("h1", "Add a discount to the cart")
    firefox.find("#t1 .caused").click()
    firefox.expect(".diff .added", "+return total * 0.9")
    log.prompt("Asked meanwhile")
    firefox.find("#t3")
    firefox.press("G")
    firefox.expect("#t3", "Asked meanwhile")
    assert firefox.find("#t1 .activity").get_property("open")


def test_searching_and_going_back(serve, firefox, log, long_log):
    firefox.driver.navigate(f"{serve().address}#session={log.id}")
    firefox.find("[name=q]").send_keys("part97", Keys.ENTER)
    firefox.expect("#t97 .call", "make part97")
    firefox.expect_highlight("match", "part97")
    firefox.driver.refresh()
    firefox.expect("#t97 .call", "make part97")
    firefox.press(Keys.ESCAPE)
    firefox.expect(".row:not(.hit)", "Add a discount")
    firefox.driver.go_back()
    firefox.expect("h1", "Add a discount to the cart")
    firefox.expect(".hit", "part97")


def test_an_exported_session(firefox, log, tmp_path):
    output_of("show", log.path, "-o", file := tmp_path / "session.html")
    firefox.driver.navigate(file.as_uri())
    assert firefox.find("h1").value_of_css_property("font-weight") == "650"
    firefox.find("#t1 .caused").click()
    firefox.expect(".call.error .output", "1 failed")


@pytest.mark.parametrize("is_served", [True, False])
def test_a_line_of_a_review_opens_its_prompt_and_its_edit(serve, firefox, home, tmp_path, is_served):
    repo, file = Repo(home), tmp_path / "review.html"
    repo.write(log := repo.session("Add tax"), "tax.py", code("tax"))
    repo.commit("Tax", by=log)
    output_of("review", "-o", file, cwd=repo.path)
    firefox.driver.navigate(
        serve("review", "--open", "--port", "0", cwd=repo.path).address if is_served else file.as_uri()
    )
    firefox.find('.rows [data-line="1"]').click()
    firefox.expect(".told .asked", "Add tax")
    firefox.expect(".writing .added", "+def tax")
    firefox.expect_highlight("line", "def tax")
