from sideclaw.daemon.agent.wording import stakes
from support.layouts import button, field, layout, node


def test_an_approval_shows_every_recipient_and_the_whole_text():
    body = "word " * 200
    screen = layout(
        node((0, 0, 500, 100), "Compose"),
        button((900, 0, 1080, 100), "Send"),
        button((0, 100, 300, 200), "Alex Rivera", id="recipient_chip"),
        button((300, 100, 600, 200), "sam@example.com"),
        field((0, 300, 1080, 900), body, hint="Body"),
    )
    assert stakes(screen) == ["On the screen: Compose", "To: Alex Rivera | sam@example.com", f'Body: "{body}"']
