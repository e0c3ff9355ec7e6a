from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.model_server import Say, Use

HANDBOOK = (
    b"# Leave\n## Holidays\nEveryone has 25 days of holiday. <script>x</script>\n# Pay\nMonthly."
)


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_from_adding_a_document_to_a_cited_answer(page, heddled):
    heddled.agent()
    sign_in(page, "/agents/helper/knowledge")
    files = [file("Handbook.md", HANDBOOK), file("photo.png", b"\x89PNG")]
    page.get_by_label("Choose files").set_input_files(files)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Ready: 2 passages")).to_be_visible()
    expect(page.get_by_text("photo.png is a picture")).to_be_visible()

    page.get_by_label("A question, or some words").fill("holidays")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Everyone has 25 days")).to_be_visible()
    assert_fit_for_everyone(page)
    page.get_by_role("button", name="Delete photo.png").click()
    page.get_by_role("dialog", name="Delete photo.png").get_by_text("Delete it").click()
    expect(page.get_by_text("Deleted photo.png")).to_be_visible()
    expect(page.get_by_text("Cannot be read")).to_have_count(0)

    page.get_by_role("link", name="Try it").click()
    page.wait_for_url("**/try")  # Enter sends only once the script has loaded
    page.get_by_label("Message", exact=True).fill("How many holidays do I get?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("group", name="Sources")).to_contain_text(
        "Handbook.md Leave › Holidays"
    )


def test_a_colleague_opens_what_was_found_and_not_what_the_model_claims(page, heddled, model):
    heddled.write("work/docs/Handbook.md", HANDBOOK.decode())
    heddled.write("work/docs/sums.txt", "Holiday pay is 2*3*4 <b>days</b>.")
    heddled.agent(model="vllm/scripted", channels=["chat"], knowledge="work/docs")
    heddled.person("anna", "viewer")
    model.script(Use(("search_knowledge", {"query": "holiday"})), Say("25, says Invented.pdf."))
    sign_in(page, "/chat/helper", "anna")
    page.get_by_label("Message", exact=True).fill("How much time off is there?")
    page.keyboard.press("Enter")

    sources = page.get_by_role("group", name="Sources")
    expect(sources.locator("summary")).to_have_text(
        ["Handbook.md Leave › Holidays", "sums.txt line 1"]
    )
    expect(sources).to_contain_text("2*3*4 <b>days</b>")
    sources.get_by_text("Handbook.md").click()
    expect(sources.get_by_text("25 days of holiday. <script>x</script>")).to_be_visible()
    assert_fit_for_everyone(page)
