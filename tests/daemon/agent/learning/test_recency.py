"""Requests for the newest of something. The cases are model-labelled."""

import pytest

from sideclaw.daemon.agent.learning.recency import asks_for_newest


@pytest.mark.parametrize(
    ("task", "is_for_newest"),
    [
        ("archive my newest email", True),
        ("open Gmail and forward the LATEST, with a short thank you to my accountant", True),
        ("öffne die neueste E-Mail", True),
        ("abre el chat más reciente", True),
        ("ouvre le dernier message", True),
        ("打开最新的邮件", True),
        ("open Last.fm", False),
        ("open the oldest mail", False),
        ('text Sam "here is the latest"', False),
        ("schreib eine neue Nachricht", False),
        ("cambia el apellido del contacto", False),
        ("找最近的餐厅", False),
        ('"latest"', False),
    ],
)
def test_a_request_for_the_newest_is_told_from_its_near_misses(multilingual, task, is_for_newest):
    assert asks_for_newest(task, multilingual) is is_for_newest


@pytest.mark.parametrize(("task", "opens_it"), [("öffne die neueste Notiz", False), ("öffne meinen Zettel", True)])
def test_a_routine_for_the_newest_row_does_not_open_it_once_a_newer_has_come(rig, task, opens_it):
    rig.teach(task, "notes", "Shopping")
    assert rig.replay(task).status == "done"
    rig.act("close", app="notes")
    rig.phone.state["notes"]["notes"].append({"title": "Dentist", "body": "Monday"})
    run = rig.replay(task)
    assert (run.status == "done", rig.phone.page == "notes/edit") == (opens_it, opens_it)
