"""Signing in, and the People page."""

from playwright.sync_api import expect

from tests.console import AWKWARD, browser, check_accessible, new_page, page, served  # noqa: F401


def test_a_link_made_on_the_people_page_signs_a_trainee_in_until_it_is_revoked(
    served, browser, page
):
    served.visit(page, "/people")
    assert page.url == f"{served.url}/people"
    page.get_by_label("Name").fill(AWKWARD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name=AWKWARD).first).to_be_visible()
    link = page.locator("#link").input_value()
    with new_page(browser) as theirs:
        theirs.goto(link)
        assert "token" not in theirs.url and theirs.evaluate("document.cookie") == ""
        expect(theirs.locator(".who")).to_have_text(AWKWARD)
        assert theirs.goto(f"{served.url}/people").status == 403
        page.get_by_label(f"Revoke the token of {AWKWARD}").click()
        page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(page.get_by_role("cell", name=AWKWARD)).to_have_count(0)
        assert theirs.reload().status == theirs.goto(link).status == 401
        check_accessible(theirs)
    check_accessible(page)
