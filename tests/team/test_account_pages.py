from playwright.sync_api import expect

from backstory._team import commands
from support.browser import serious_findings
from support.team import ADMIN, AUTHOR, REVIEWER

MARKUP = '<img src=x onerror="throw 1"> & co'


def test_a_member_makes_and_revokes_a_token_and_signs_out(team, page):
    team.sign_in(page, AUTHOR)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{team.url}/account")
    expect(page.get_by_role("link", name="Members")).to_have_count(0)

    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("May").select_option("only read")
    page.get_by_role("button", name="Make a token").click()
    token = page.get_by_label("The new token").input_value()
    expect(page.get_by_role("rowheader")).to_have_text(f"{MARKUP} read-only")
    assert team.client(token).get("/nowhere").status_code == 404
    assert serious_findings(page) == []

    page.reload()
    assert token not in page.content()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("table")).to_have_count(0)
    assert team.client(token).get("/nowhere").status_code == 401

    page.get_by_role("button", name="Sign out", exact=True).click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.goto(f"{team.url}/account").status == 401


def test_an_admin_adds_promotes_and_removes_a_member(team, page):
    team.sign_in(page, ADMIN, "admin")
    page.emulate_media(color_scheme="dark")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{team.url}/members")

    page.get_by_label("E-mail address").fill(REVIEWER)
    page.get_by_role("button", name="Add").click()
    code = page.get_by_label("The new link").input_value().partition("#")[2]
    reviewer = team.client(Origin=team.url)
    reviewer.post("/fragments/sign-in", json={"code": code})
    assert reviewer.get("/members").status_code == 403
    assert serious_findings(page) == []

    page.get_by_role("combobox", name=f"Role of {REVIEWER}").select_option("admin")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert reviewer.get("/members").status_code == 200

    page.get_by_role("button", name=f"Remove {REVIEWER}").click()
    expect(page.locator(".log span")).to_have_text(
        [
            f"{ADMIN} removed {REVIEWER}",
            f"{ADMIN} changed the role of {REVIEWER} to admin",
            f"{ADMIN} made a sign-in link for {REVIEWER}",
            f"{ADMIN} added {REVIEWER} as member",
            f"The operator added {ADMIN} as admin",
        ]
    )
    assert reviewer.get("/members").status_code == 401
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_page_whose_member_is_removed_asks_to_sign_in_where_it_is(team, page):
    team.sign_in(page, AUTHOR)
    page.goto(f"{team.url}/account#here")
    commands.remove(team.database, AUTHOR)

    page.get_by_role("button", name="Sign in another browser").click()

    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.url == f"{team.url}/account#here"


def test_a_mistaken_change_is_refused_with_its_reason(team):
    admin = team.signed_in(ADMIN, "admin")

    def status(route, **values):
        return admin.post(f"/fragments/{route}", json=values).status_code

    assert status("members/remove", email=ADMIN.upper()) == status("members/role", email=ADMIN, role="member") == 409
    assert status("members/add", email=ADMIN, role="member") == 409
    assert status("members/add", email="a\0@team.example", role="member") == 400
    assert status("members/add", email=AUTHOR, role="owner") == status("account/token", name="a\0") == 400
    assert status("members/link", email=AUTHOR) == status("account/revoke", hash="0" * 64) == 404
    assert admin.post("/fragments/account/token", content=b'{"name": "\\ud800"}').status_code == 400


def test_older_entries_of_the_log_can_be_reached(team):
    admin = team.signed_in(ADMIN, "admin")
    for _ in range(30):
        team.token(AUTHOR)

    first = admin.get("/members").text
    second = admin.get(f"/members?{first.partition('/members?')[2].partition('#')[0]}").text

    assert (first.count("<li>"), second.count("<li>"), "Older" in second) == (50, 12, False)
