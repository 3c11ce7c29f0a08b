"""A newcomer's first minutes in the console, shared by a test and a benchmark.

They drive too fast, get the hint, are rated, overrule the fault, and approve what is learned.
"""

from playwright.sync_api import expect

RATINGS = 12  # of each value


def rate(live, key):
    for _ in range(RATINGS):
        with live.expect_response("**/api/attempts/*/*") as answer:
            live.keyboard.press(key)
        assert answer.value.ok, answer.value.text()


def journey(page, link):
    """Yields the name of each step that is done."""
    page.goto(link)
    page.get_by_role("link", name="Take a seat").click()
    page.locator("#start").press("Enter")
    expect(page.locator("#veil")).to_be_hidden()
    yield "driving"
    page.keyboard.down("ArrowUp")
    expect(page.locator("#hint")).to_contain_text("Slow down")
    page.keyboard.up("ArrowUp")
    yield "a fault, and its hint"

    other = page.context.new_page()
    other.goto(link)
    other.get_by_role("link", name="instructor", exact=True).click()
    expect(other.locator("#state")).to_have_text("Live")
    rate(other, "3")  # Safety is bad
    page.keyboard.down("Space")
    expect(page.locator("#readings dd").first).to_have_text("0 km/h")
    page.keyboard.up("Space")
    rate(other, "4")
    other.close()
    yield "rated live"

    page.get_by_role("button", name="Give up").click()
    page.get_by_role("link", name="Open the debrief").click()
    fault = page.locator(".entry[data-rule=speeding][data-tone=minor]")
    fault.click()
    yield "the debrief open"
    fault.get_by_role("button", name="Overrule").press("Enter")
    page.keyboard.type("The sign was hidden")
    page.keyboard.press("Enter")
    expect(page.locator(".entry[data-rule=speeding]", has_text="overruled")).to_be_visible()
    yield "overruled"

    page.get_by_role("link", name="Rule bench").click()
    page.get_by_role("link", name="Learning").click()
    expect(page.get_by_role("heading", name="No model yet")).to_be_visible()
    if (task := page.get_by_role("link", name="crossing")).count():  # where several are served
        task.click()
        page.wait_for_url("**task=crossing")
    page.get_by_role("button", name="Start learning").press("Enter")
    expect(approve := page.get_by_role("button", name="Approve…")).to_be_visible(timeout=200_000)
    yield "learned"
    approve.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Approve").press("Enter")
    expect(page.locator("#models")).to_contain_text("In force")
    yield "approved"
