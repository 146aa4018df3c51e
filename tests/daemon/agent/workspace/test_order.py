import pytest

from sideclaw.daemon.agent.workspace.fields import fields_of, filled
from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.agent.workspace.order import chosen, read_order

NAMES = ["bills.json", "docs/Trip notes.md", "log.txt", "people.csv"]


@pytest.mark.parametrize(
    ("task", "target", "reads"),
    [
        ("What is the total in bills.json?", None, ["bills.json"]),
        ("Did anyone update the total in bills.json?", None, ["bills.json"]),
        ("List the names in people.csv", None, ["people.csv"]),
        ("Summarise what is in log.txt", None, ["log.txt"]),
        ("Update BILLS.JSON from log.txt", "bills.json", ["log.txt"]),
        ("Please copy the total in bills.json to trip notes.md.", "docs/Trip notes.md", ["bills.json"]),
        ("Copy the total in bills.json", None, ["bills.json"]),
        ("Write the code to a new file out/code.txt", "out/code.txt", []),
        ("Save the code in ../code.txt", "../code.txt", []),
        ("Save the code in /tmp/log.txt", "/tmp/log.txt", []),
    ],
)
def test_the_file_to_write_is_told_from_those_to_read(task, target, reads):
    order = read_order(task, NAMES)
    assert (order.target, list(order.reads)) == (target, reads)


@pytest.mark.parametrize(
    "task",
    ["Update the total", "Set the total in bills.json and in people.csv", "Delete log.txt", "Save the code to a file"],
)
def test_an_unclear_or_impossible_change_is_refused(task):
    with pytest.raises(RefusedError):
        read_order(task, NAMES)


def edit(task, name, text, value):
    return filled(text, dict.fromkeys(chosen(read_order(task, [name]), fields_of(name, text)), value))


@pytest.mark.parametrize(
    ("name", "field", "text", "value", "written"),
    [
        ("a.json", "due date", '{ "date":1,\t"dueDate" : @ }', 'a"b', ('"x"', r'"a\"b"')),
        ("a.json", "total", '{"bill": "x", "total": @}', "$1,204.50", ("3", "1204.50")),
        ("a.json", "phone of Bo", '[{"name": "Al", "phone": "1"}, {"name": "Bo", "phone": @}]', "5", ("null", '"5"')),
        ("a.json", "gas total", '{"gas": {"total": @}, "tags": ["total"], "water": {"total": 2}}', "7", ("1", "7")),
        ("a.csv", "phone of Bo", 'name,phone\n"Al, Jr",1\n\nBo,@\n', "5, 6", ("2", '"5, 6"')),
        ("a.csv", "phone of Bo", "Name;Phone\nAl;1\nBo;@", "+44 20", ("", "+44 20")),
        ("a.csv", "note for Bo", "name,note\nBo,@\n", "=cmd()", ("x", "'=cmd()")),
        ("a.md", "phone of Bo", "| name | phone |\n|---|---|\n| Al | 1 |\n| Bo |@|\n", "a|b", (" 2 ", r" a\|b ")),
        ("a.md", "gas total", "# Gas\n- **Total:** @\n# Water\n- **Total:** 2\n", "9", ("1", "9")),
        ("a.txt", "code", "Code:@\nAt: 10:30\n", "12", ("", " 12")),
        ("a.toml", "code", "[door]\ncode = @  # front\n", "0012", ("1", '"0012"')),
        ("a.yaml", "door code", "door:\n  code: @\nsafe:\n  code: b\n", "no: x", ("a", '"no: x"')),
    ],
)
def test_only_the_named_field_changes(name, field, text, value, written):
    before, after = (text.replace("@", each) for each in written)
    assert edit(f"Set the {field} in {name} from the bill in the clip", name, before, value) == after


def test_filling_in_takes_the_blank_fields():
    assert edit("Fill in a.md", "a.md", "A: 1\nCode: ?\nDay: TBD\n", "x") == "A: 1\nCode: x\nDay: x\n"


@pytest.mark.parametrize("rows", ["Al,1\n", "Al,1\nBo,2\n", "Al,\n", "Cy Young,1\n"])
def test_a_row_that_is_not_named_is_never_changed(rows):
    with pytest.raises(RefusedError, match="Name its row"):
        edit("Update the phone of Cy Twombly in a.csv", "a.csv", f"name,phone\n{rows}", "5")


def test_adding_overwrites_nothing():
    assert edit("Add the code to a.md", "a.md", "Code: 1\n", "2") == "Code: 1\n"


def test_broken_json_is_named():
    with pytest.raises(RefusedError, match="not valid JSON"):
        fields_of("a.json", '{"a": }')
