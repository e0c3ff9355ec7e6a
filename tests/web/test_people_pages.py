import re

import pytest

from heddled.people.links import Links
from heddled.record.errors import Conflict, Forbidden, NotSignedIn
from heddled.store import audit
from tests.support.browser import Forms, words
from tests.support.heddled import ADMIN, PASSWORD
from tests.support.kit import together

NEW = "a brand new password"


@pytest.fixture
def admin(heddled):
    return Forms(heddled).sign_in()


def post(person, to, **fields):
    data = {"csrf": person.hidden("/account")["csrf"], **fields}
    return person.http.post(to, data=data, follow_redirects=True)


def link_in(response):
    return re.search(r"/join/[\w-]+", response.text)[0]


def invite(admin, name="sam", role="member", **fields):
    return link_in(post(admin, "/people", name=name, role=role, **fields))


def signed_in(person):
    return person.http.get("/account").status_code == 200


def roles(heddled):
    everyone = heddled.run(heddled.services.accounts.every())
    return {each.name: each.role for each in everyone if not each.suspended}


def changes(heddled):
    entries = heddled.run(heddled.services.store.read(audit.find, "account"))
    return [(entry.by, entry.what) for entry in reversed(entries)][1:]


def test_an_invitation_makes_an_account_once_and_opening_it_changes_nothing(heddled, admin):
    link, sam = invite(admin, " Sam ", email="Sam@Example.com"), Forms(heddled)
    assert "owner has invited you as a member" in words(sam.get(link))
    assert "sam" not in roles(heddled)
    assert "needs 8 to" in words(sam.submit(link, password="short"))
    sam.submit(link, password=NEW, follow=False)
    assert "sam@example.com" in words(sam.get("/account"))
    assert roles(heddled)["sam"] == "member"
    assert Forms(heddled).get(link).status_code == 404
    assert heddled.files_holding(link.removeprefix("/join/")) == []
    assert link not in admin.get("/people").text
    assert changes(heddled) == [
        (ADMIN, "Invited sam as a member."),
        ("sam", "Joined as a member, invited by owner."),
    ]


def test_of_many_who_use_one_link_at_once_one_gets_in(heddled, admin):
    link = invite(admin)
    people = [Forms(heddled) for _ in range(4)]
    sent = [(person, {**person.hidden(link), "password": NEW}) for person in people]
    statuses = together(lambda each: each[0].http.post(link, data=each[1]).status_code, sent)
    assert sorted(statuses) == [303, 404, 404, 404]


def test_a_link_dies_when_it_is_replaced_or_withdrawn(heddled, admin):
    first, second = invite(admin), invite(admin)
    assert [admin.get(link).status_code for link in (first, second)] == [404, 200]
    post(admin, "/people/withdraw", name="sam")
    assert "This link no longer works" in words(admin.get(second))


def test_links_expire(timed):
    admin = Forms(timed).sign_in()
    invitation, reset = invite(admin), link_in(post(admin, "/people/reset", name=ADMIN))
    timed.skip(24 * 3600)
    assert [admin.get(link).status_code for link in (invitation, reset)] == [200, 404]
    timed.skip(6 * 24 * 3600)
    assert post(admin, invitation, password=NEW).status_code == 404
    assert "sam" not in roles(timed)
    assert "Expired" in words(admin.get("/people"))


def test_links_start_with_the_public_address(heddled, admin):
    heddled.set("public_url", "https://heddled.test/")
    assert "https://heddled.test/join/" in post(admin, "/people", name="sam", role="viewer").text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "owner"}, "already a person called"),
        ({"name": "sam smith"}, "with no spaces"),
        ({"role": "key"}, "A role is admin, member or viewer"),
        ({"email": "nobody"}, "is not one email address"),
    ],
)
def test_a_refused_invitation_names_the_cause_and_keeps_what_was_typed(admin, fields, cause):
    sent = {"name": "sam", "role": "viewer", "email": "sam@example.com", **fields}
    response = post(admin, "/people", **sent)
    assert response.status_code in (400, 409) and cause in words(response)
    assert f'value="{sent["name"]}"' in response.text
    assert f'value="{sent["email"]}"' in response.text


def test_a_link_that_no_colleague_could_open_says_so(heddled, admin):
    warning = "opens only on this computer"
    assert warning in words(post(admin, "/people", name="sam", role="viewer"))
    heddled.set("public_url", "http://heddled.example.com")
    assert warning not in words(post(admin, "/people", name="ann", role="viewer"))


def test_a_reset_ends_the_old_password_and_other_sign_ins(heddled, admin):
    program = heddled.person("sam", "member")
    elsewhere, sam = Forms(heddled).sign_in("sam"), Forms(heddled)
    link = link_in(post(admin, "/people/reset", name="sam"))
    sam.get(link)
    assert signed_in(elsewhere)
    sam.submit(link, password=NEW, follow=False)
    assert signed_in(sam) and not signed_in(elsewhere)
    assert program.get("/api/agents").status_code == 401
    assert sam.get(link).status_code == 404


def test_a_password_that_was_right_just_before_a_reset_signs_nobody_in(heddled):
    doorman = heddled.services.doorman
    checked = heddled.run(doorman.with_password(ADMIN, PASSWORD, "127.0.0.1"))
    heddled.run(heddled.services.accounts.set_password(ADMIN, NEW))
    with pytest.raises(NotSignedIn):
        heddled.run(doorman.sign_in(checked))


def test_suspension_ends_sign_ins_and_every_link_that_the_person_has_seen(heddled, admin):
    heddled.person("sam", "admin")
    sam = Forms(heddled).sign_in("sam")
    links = [invite(sam, "friend", "admin"), link_in(post(admin, "/people/reset", name="sam"))]
    post(admin, "/people/suspend", name="sam")
    assert not signed_in(sam)
    with pytest.raises(Forbidden):
        heddled.run(Links(heddled.services.accounts).invite("late", "admin", "", by="sam"))
    post(admin, "/people/suspend", name="sam", undo="yes")
    assert not signed_in(sam) and signed_in(Forms(heddled).sign_in("sam"))
    assert [admin.get(link).status_code for link in links] == [404, 404]
    assert changes(heddled)[-2:] == [(ADMIN, "Suspended sam."), (ADMIN, "Let sam back in.")]


def test_a_new_role_holds_at_once_and_a_refused_change_changes_nothing(heddled, admin):
    heddled.person("sam", "admin")
    sam = Forms(heddled).sign_in("sam")
    assert post(admin, "/people/change", name="sam", role="viewer", email="x").status_code == 400
    assert sam.get("/people").status_code == 200
    post(admin, "/people/change", name="sam", role="viewer", email="sam@example.com")
    assert sam.get("/people").status_code == 403
    assert changes(heddled)[1:] == [
        (ADMIN, "Changed the role of sam from admin to viewer."),
        (ADMIN, "Set the email address of sam to sam@example.com."),
    ]
    post(admin, "/people/change", **{"name": "sam", "role": "admin", "was.role": "admin"})
    assert roles(heddled)["sam"] == "viewer", "a page left open gave the role back"


def test_the_last_admin_stays(heddled, admin):
    for to in ("/people/change", "/people/suspend"):
        response = post(admin, to, name=ADMIN, role="member")
        assert response.status_code == 409 and "owner is the only admin" in words(response)
    assert roles(heddled) == {ADMIN: "admin"} and changes(heddled) == []


def test_two_admins_who_remove_each_other_at_once_leave_one(heddled):
    heddled.person("sam", "admin")
    accounts = heddled.services.accounts

    def attempt(change):
        try:
            heddled.run(change)
        except Conflict:
            return "refused"
        return "done"

    both = [accounts.change("sam", role="viewer", by=ADMIN), accounts.suspend(ADMIN, by="sam")]
    assert sorted(together(attempt, both)) == ["done", "refused"]
    assert list(roles(heddled).values()).count("admin") == 1


def test_changing_your_password_takes_the_old_one_and_signs_out_the_rest(heddled):
    heddled.person("sam", "viewer")
    sam, elsewhere = Forms(heddled).sign_in("sam"), Forms(heddled).sign_in("sam")
    refused = sam.submit("/account", old="not the password", password=NEW)
    assert "not your current password" in words(refused) and NEW not in refused.text
    assert signed_in(elsewhere)
    assert "Changed." in words(sam.submit("/account", old=PASSWORD, password=NEW))
    assert signed_in(sam) and not signed_in(elsewhere)
    assert heddled.client(f"sam:{NEW}").get("/api/agents").status_code == 200
    assert changes(heddled)[-1] == ("sam", "Changed the password of sam.")
