from playwright.sync_api import expect

from tests.support.browser import assert_fit_for_everyone, sign_in
from tests.support.kit import texts
from tests.support.model_server import Say


def test_from_writing_a_skill_to_typing_its_command(page, heddled, model):
    heddled.agent(model="vllm/scripted", channels=["chat", "webchat"])
    heddled.write("agents/skills/close/SKILL.md", "---\ndescription: <b>Month</b> end\n---\nClose.")
    sign_in(page, "/agents/helper/skills")
    page.get_by_role("button", name="Give close").click()
    page.get_by_role("link", name="New skill").click()
    page.get_by_label("Name", exact=True).fill("Chase invoice")
    page.get_by_label("What it does").fill("Use when: a bill is late")
    page.get_by_label("The steps").fill("Remind them of $1.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved, and the assistant has it.")).to_be_visible()
    tone = {"name": "tone.md", "mimeType": "text/plain", "buffer": b"Warm."}
    page.get_by_label("Choose text files").set_input_files(tone)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("button", name="Delete tone.md")).to_be_visible()
    assert_fit_for_everyone(page)

    model.script(Say("Reminded."))
    page.goto("/chat/helper")
    page.get_by_role("button", name="Commands").click()
    expect(page.get_by_role("option").first).to_contain_text("<b>Month</b> end")
    assert_fit_for_everyone(page)
    page.keyboard.type("/inv")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.type("F-7")
    expect(page.get_by_label("Message", exact=True)).to_have_value("/chase-invoice F-7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Reminded.").first).to_be_visible()
    assert "Remind them of F-7." in texts(model.requests[0])[0]

    page.goto("/agents/helper/skills")
    page.get_by_role("button", name="Take away close").click()
    expect(page.get_by_role("button", name="Give close")).to_be_visible()
    assert_fit_for_everyone(page)
