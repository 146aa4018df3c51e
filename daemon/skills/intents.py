"""An intent as data. This is its form in a plan, a run and an export, so a field is never renamed or removed.

Templates are written as in a routine. `${name}` is one of a plan's parameters, or a value on the run's blackboard.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints

from sideclaw.daemon.skills.acts import Act as Act
from sideclaw.daemon.skills.routine import Part, Templated, Text
from sideclaw.daemon.skills.templates import Arguments, fill, literal, slot, slots
from sideclaw.daemon.text.kinds import Kind

MAX_OUTPUTS = 5
MAX_HINTS = 10
MAX_SPOTS = 8
MAX_ARGUMENTS = 20
APPENDED = "add"
"""The argument of `change` whose text goes after what the item holds."""
LINE = "line"
"""The name on the blackboard of the current line, while an intent with `each` goes through a list."""
UNSAID = "?"
"""The `goal` of an intent that has yet to be put into words."""

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


LOOKING = frozenset({Act.SHOW, Act.SEARCH, Act.READ, Act.LIST, Act.LAUNCH, Act.SCROLL})
"""The acts that change nothing."""
ON_THE_SPOT = frozenset({Act.TAP, Act.LONG_PRESS, Act.DOUBLE_TAP, Act.TYPE})
"""The acts that are meant for the page in front."""
DEVICELESS = frozenset({Act.WRITE, Act.COMPUTE, Act.ANSWER})


class Spot(Part):
    """Where one line of a value stood among a page's lines. It holds digests, and none of the page's words."""

    neighbours: dict[Text, int] = Field(default_factory=dict, max_length=MAX_ARGUMENTS)
    """For the digest of each nearby line, how many lines after it the value came."""
    after_item: int | None = None
    """How many lines after the name of the intent's item the value came, if that name was shown."""
    in_row: bool = False
    """The value lay in the item's own row, so the lines around that row belong to other items."""
    before: Text = ""
    after: Text = ""
    """`before` and `after` are the word or sign on each side of the value. They are empty at the ends of a line."""
    shape: Text = ""
    """For a figure, its punctuation and signs, with 0 in place of each number."""


class Place(Part):
    """Where on a screen a value stood."""

    id: Text = ""
    """The id of the element that showed the value."""
    lead: Text = ""
    """The last few words before the value."""
    spots: tuple[Spot, ...] = Field(default=(), max_length=MAX_SPOTS)
    """One for each line of the value."""
    for_any_item: bool = False
    """The page lists the item among others, and the way there did not depend on it."""


class Output(Part):
    name: Name
    type: Kind = Kind.TEXT
    place: Place | None = None
    about: Text = ""
    """What is wanted, in English: "phone number", "last message", or for a list "name" or "amount"."""

    @property
    def spoken(self) -> str:
        return self.about or self.name.replace("_", " ")


class Condition(Part):
    left: Templated
    relation: Literal["is", "is not", "is more than", "is at least", "is less than", "is at most", "mentions", "lacks"]
    right: Templated


class Intent(Part):
    """One thing to bring about or find out."""

    goal: Annotated[Templated, StringConstraints(min_length=1)]
    """The intent as a sentence. If a request has only this intent, it is the request itself, in any language."""
    act: Act | None = None
    """None for a tool call, and for a sentence that was not read because a routine knows it."""
    topic: Text = ""
    """In the reader's English, whatever the request's language. It is compared by meaning, and never typed."""
    item: Templated = ""
    """The name of a person or a thing that exists, as the request gives it."""
    on: bool | None = None
    options: tuple[Templated, ...] = Field(default=(), max_length=MAX_ARGUMENTS)
    """What is to be picked on a screen. They may have been put into English."""
    arguments: dict[Text, Templated] = Field(default_factory=dict, max_length=MAX_ARGUMENTS)
    """What is to be typed, as the request gives it, under the English name of its field. Or a tool's arguments."""
    but: tuple[Templated, ...] = Field(default=(), max_length=MAX_ARGUMENTS)
    app: Text = ""
    """The id of the app, where that is settled. For a package's second icon, its `App.handle`."""
    tool: Text = ""
    outputs: tuple[Output, ...] = Field(default=(), max_length=MAX_OUTPUTS)
    hints: tuple[Templated, ...] = Field(default=(), max_length=MAX_HINTS)
    only_if: tuple[Condition, ...] = Field(default=(), max_length=MAX_OUTPUTS)
    """The intent is skipped unless all of these hold."""
    test: Condition | None = None
    each: Text = ""
    """The name of a list. The intent is carried out once for each of its lines, which is then its `item`."""
    later: Text = ""
    """When it is due, if not now, in one of the forms that `text/later.py` reads."""

    @property
    def inputs(self) -> list[str]:
        """The names of the values that the intent uses."""
        tests = (side for each in (*self.only_if, self.test) if each for side in (each.left, each.right))
        texts = (self.goal, self.item, *self.options, *self.arguments.values(), *self.but, *tests)
        names = (name for text in texts for name in slots(text))
        return list(dict.fromkeys(self.each if self.each and name == LINE else name for name in names))

    @property
    def task(self) -> str:
        """The goal as a request. Inputs are named, not filled in, so that screen text cannot become an order."""
        return with_slots_in_words(self.goal)

    @property
    def needs_device(self) -> bool:
        return not self.tool and self.act not in DEVICELESS

    @property
    def way(self) -> Self:
        """The intent that a routine must carry out for this one.

        For an intent that reads values, that is to show their page.
        """
        if not self.outputs or self.act is None:
            return self
        item = "" if all(each.place and each.place.for_any_item for each in self.outputs) else self.item
        showing = self.model_copy(update={"act": Act.SHOW, "item": item, "options": (), "but": (), "outputs": ()})
        return showing.model_copy(update={"goal": describe(showing)})

    def bound(self, parameters: Arguments) -> Self:
        """The intent with a plan's parameters filled in, so that only slots for values on the blackboard remain."""

        def bind(template: str) -> str:
            known = {name: slot(name) for name in slots(template)} | {n: literal(v) for n, v in parameters.items()}
            return "$$".join(fill(piece, known) for piece in template.split("$$"))

        return self.mapped(bind).model_copy(update={"goal": bind(self.goal)})

    def filled(self, values: Arguments) -> Self:
        """The intent as deciders get it: every field but `goal` is plain text and no longer a template."""
        return self.mapped(lambda template: fill(template, values))

    def mapped(self, change: Callable[[str], str]) -> Self:
        """The intent with `change` applied to each template, except `goal` and `hints`."""

        def condition(old: Condition) -> Condition:
            return old.model_copy(update={"left": change(old.left), "right": change(old.right)})

        return self.model_copy(
            update={
                "item": change(self.item),
                "options": tuple(map(change, self.options)),
                "arguments": {name: change(text) for name, text in self.arguments.items()},
                "but": tuple(map(change, self.but)),
                "only_if": tuple(map(condition, self.only_if)),
                "test": self.test and condition(self.test),
            }
        )


def with_slots_in_words(template: str) -> str:
    """`template` with words such as "this phone number" in the place of each slot."""
    return fill(template, {name: f"this {name.replace('_', ' ')}" for name in slots(template)})


def describe(intent: Intent, *, whole: bool = False) -> str:
    """The template of an intent as a plain order. Intents that mean the same come to much the same sentence.

    With `whole` it also says when, on which condition and how often.
    """
    order = _order(intent) if intent.act or intent.goal == UNSAID else intent.goal
    if not whole:
        return order
    conditions = " and ".join(map(_condition, intent.only_if))
    before = [literal(intent.later), conditions and f"if {conditions}", intent.each and f"for {slot(intent.each)}"]
    return ", ".join(filter(None, [*before, order]))


def summary(intents: Sequence[Intent]) -> list[str]:
    """A goal as a person would say it, with a line for each order.

    An intent that only finds something out for a later one becomes a phrase inside that one's line.
    """
    phrases, lines = dict[str, str](), list[str]()
    for number, intent in enumerate(intents):
        known = {name: f"this {name.replace('_', ' ')}" for name in intent.inputs} | phrases
        known[LINE] = known.get(intent.each, "")
        bare = intent.model_copy(
            update={"each": "", "topic": "" if intent.each and intent.act is not Act.OTHER else intent.topic}
        )
        used = {name for later in intents[number + 1 :] for name in later.inputs}
        if intent.outputs and (intent.act or intent.tool) and all(each.name in used for each in intent.outputs):
            phrases |= dict.fromkeys((each.name for each in intent.outputs), fill(_phrase(intent), known))
        else:
            lines.append(fill(describe(bare, whole=True), known))
    return lines


def _phrase(intent: Intent) -> str:
    """What an intent finds out, as a noun."""
    output, rest = intent.outputs[0], _order(intent).partition(" ")[2]
    match intent.act:
        case Act.READ:
            return literal(intent.topic) if output.type is Kind.STATE else f"the {rest}"
        case Act.LIST:
            return rest if output.about == "name" else f"the {literal(output.about)} of {rest}"
        case Act.COMPUTE:
            return rest.removeprefix("out ")
        case Act.WRITE:
            return f"a text that a model makes up for {_quoted(intent.arguments['about'])}"
    return f"what `{literal(intent.tool)}` gives for {' and '.join(map(_quoted, intent.arguments.values()))}"


def _order(intent: Intent) -> str:
    """The template of an intent's action in words, without its time or conditions."""
    topic, item, given = literal(intent.topic), intent.item, intent.arguments
    thing = f"the {topic} {item}" if topic and item else topic or item
    texts = {name: _quoted(text) for name, text in given.items() if text}
    fields = " and ".join(f"{literal(name)} {text}" for name, text in texts.items())
    with_fields, wanted = fields and f"with {fields}", literal(", ".join(each.spoken for each in intent.outputs))
    match intent.act:
        case Act.SWITCH:
            words = [{True: "turn on", False: "turn off", None: "toggle"}[intent.on], topic, item and f"for {item}"]
        case Act.CHOOSE:
            words = ["set", topic, "to", ", ".join(intent.options)]
        case Act.SEND | Act.DRAFT:
            verb = {"message": "text", "reply": "reply to"}.get(topic, topic) if intent.act is Act.SEND else "draft to"
            more = (f"with {literal(name)} {text}" for name, text in texts.items() if name != "text")
            words = [verb, item, texts.get("text", ""), *more]
        case Act.CREATE:
            words = ["create a new", topic, with_fields]
        case Act.CHANGE if list(texts) == [APPENDED]:
            words = ["add", texts[APPENDED], "to", thing]
        case Act.CHANGE | Act.DELETE | Act.SHOW:
            words = [intent.act, thing, fields and f"to have {fields}"]
        case Act.READ:
            words = ["read", wanted, f"from {thing}" if item or topic != wanted else ""]
        case Act.LIST:
            narrowing = {"that mentions": " or ".join(intent.options), "except": " and ".join(intent.but)}
            words = ["list every", topic, *(f"{lead} {text}" for lead, text in narrowing.items() if text)]
        case Act.TYPE:
            words = ["type", *(e if name == "text" else f"{e} into {literal(name)}" for name, e in texts.items())]
        case Act.OTHER:
            words = [topic, item and _quoted(item), with_fields]
        case Act.COMPUTE:
            words = ["work out the", topic, "of", *given.values()]
        case Act.ANSWER:
            words = ["say", f"whether {_condition(intent.test)}" if intent.test else given.get("text", "")]
        case None:
            words = ["use", literal(intent.tool), with_fields]
        case act:
            verb = {Act.SEARCH: "search for", Act.LAUNCH: "open", Act.VISIT: "open"}.get(act, act.replace("_", " "))
            words = [verb, topic, item, *texts.values()]
    return " ".join(filter(None, words))


def _quoted(template: str) -> str:
    return template if slots(template) else f'"{template}"'


def _condition(condition: Condition) -> str:
    return f"{condition.left} {condition.relation} {condition.right}"
