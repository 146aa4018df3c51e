"""What is on the phone in a generated scenario. Every value is drawn at random, and so is each wrong option."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

Draw = Callable[[Random], str]

PEOPLE = ["Alex Rivera", "Amir Khan", "Bob Stone", "Carla Mendes", "Dana White", "Elena Rossi", "Felix Braun"]
PEOPLE += ["Grace Kim", "Hugo Martin", "Iris Chen", "Jack Miller", "Maya Patel", "Nina Petrova", "Omar Haddad"]


def one_of(listed: str) -> Draw:
    return lambda random: random.choice(listed.split(", "))


def money(random: Random) -> str:
    return f"${random.randint(21, 189)}.{random.randint(10, 99)}"


def day(random: Random) -> str:
    return f"{random.choice(['May', 'June', 'July'])} {random.randint(13, 29)}"


def hour(random: Random) -> str:
    return f"{random.randint(10, 20)}:{random.choice(['00', '15', '30', '45'])}"


def code(random: Random) -> str:
    return f"{''.join(random.sample('ABDEFHKMNPRT', 2))}{random.randint(10_000, 999_999)}"


def digits(random: Random) -> str:
    return str(random.randint(1000, 9999))


def phone(random: Random) -> str:
    return f"555-01{random.randint(25, 99)}"


WEEKDAY = one_of("Monday, Tuesday, Wednesday, Thursday, Friday, Saturday")
PLACE = one_of("Green Olive, Blue Lantern, Copper Kettle, Old Mill, Harbour Grill, Red Fox")
CITY = one_of("Lisbon, Oslo, Vienna, Dublin, Prague, Madrid")
FOOD = one_of("salad, cake, bread, cheese, lemonade, soup")


@dataclass(frozen=True)
class Fact:
    name: str
    draw: Draw
    question: str


@dataclass(frozen=True)
class Story:
    """Its texts name the facts by number. `{other}` is a second value like fact 0, which is not the answer."""

    sender: str
    title: str
    texts: tuple[str, ...]
    facts: tuple[Fact, ...]


MAILS = (
    Story(
        "City Power",
        "Your bill",
        ("Last month you paid {other}. The amount due now is {0}. Please pay by {1}.",),
        (
            Fact("amount", money, "How much does City Power want to be paid now?"),
            Fact("due date", day, "By which day must the power bill be paid?"),
        ),
    ),
    Story(
        "Parcel Post",
        "Your parcel is on its way",
        ("Order {other} has left our depot. Your tracking number is {0}. It should arrive on {1}.",),
        (
            Fact("tracking number", code, "Under which number can the parcel be tracked?"),
            Fact("delivery date", day, "On which day should the parcel come?"),
        ),
    ),
    Story(
        "Blue Air",
        "Booking confirmed",
        ("Your flight to {1} leaves at {0}. The gate closes early, so come in good time.",),
        (
            Fact("departure time", hour, "At what time does the Blue Air plane take off?"),
            Fact("destination", CITY, "Which city is the flight going to?"),
        ),
    ),
    Story(
        "Hill Hotel",
        "Your stay",
        ("We expect you on {0}, and you leave on {other}. Your booking code is {1}.",),
        (
            Fact("arrival date", day, "On which day does the hotel stay begin?"),
            Fact("booking code", code, "Which code did the hotel give for the booking?"),
        ),
    ),
    Story(
        "Mill Garage",
        "Your car is ready",
        ("The repair came to {0}. You can collect the car on {1}.",),
        (
            Fact("price", money, "What does the garage charge for the repair?"),
            Fact("collection day", WEEKDAY, "Which day can the car be picked up?"),
        ),
    ),
    Story(
        "Park Dental",
        "Appointment moved",
        ("Your check-up on {other} is cancelled. The new one is on {0} at {1}.",),
        (
            Fact("appointment date", day, "On which day is the dental check-up now?"),
            Fact("appointment time", hour, "What time is the dentist expecting me?"),
        ),
    ),
    Story(
        "Town Library",
        "A book is late",
        ("The Salt Road is overdue, and the fee is {0}. Please return it by {1}.",),
        (
            Fact("fee", money, "What is owed to the library?"),
            Fact("return date", day, "By when does the library want its book back?"),
        ),
    ),
)
CHATS = (
    Story(
        "",
        "dinner",
        ("Dinner at the {other}?", "Fine by me", "It is full. I booked the {0} instead"),
        (Fact("restaurant", PLACE, "Where will dinner with {who} be?"),),
    ),
    Story(
        "",
        "match",
        ("The match is on {0}", "I will be there", "Bring your boots"),
        (Fact("day", WEEKDAY, "Which day does {who} say the match is?"),),
    ),
    Story(
        "",
        "picnic",
        ("I will bring the {0}", "Then I bring the {other}", "Perfect, see you at the picnic"),
        (Fact("food", FOOD, "What is {who} bringing to the picnic?"),),
    ),
    Story(
        "",
        "train",
        ("My train gets in at {other}", "I will pick you up", "Delayed, now {0}"),
        (Fact("arrival time", hour, "When should {who} be met at the station?"),),
    ),
)
NOTES = (
    Story("", "Garage door", ("The code is {0}",), (Fact("garage door code", digits, "What opens the garage door?"),)),
    Story("", "Bike lock", ("Now {0}, was {other}",), (Fact("bike lock code", digits, "What opens the bike lock?"),)),
    Story("", "Plumber", ("Joe Marsh, {0}",), (Fact("plumber's phone number", phone, "How do I ring the plumber?"),)),
    Story("", "Bins", ("Out on {0} evening",), (Fact("day for the bins", WEEKDAY, "Which day do the bins go out?"),)),
)
SWITCHES = (
    ("Connected devices", "Bluetooth", "bluetooth"),
    ("Battery", "Battery Saver", "battery_saver"),
    ("Sound & vibration", "Do Not Disturb", "do_not_disturb"),
    ("Location", "Use location", "location"),
)


def distinct(draw: Draw, random: Random, count: int) -> list[str]:
    found: dict[str, None] = {}
    while len(found) < count:
        found[draw(random)] = None
    return list(found)


class Told:
    """A story with its values. For each fact the true one is first, and three wrong ones follow."""

    def __init__(self, story: Story, random: Random, who: str = "") -> None:
        self.story, self.who = story, story.sender or who
        self.values = [distinct(fact.draw, random, 4) for fact in story.facts]
        self.texts = [text.format(*(each[0] for each in self.values), other=self.values[0][1]) for text in story.texts]
