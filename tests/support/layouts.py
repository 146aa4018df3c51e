"""Screens made from a few nested nodes."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from sideclaw.edge.devices.screen import Box, Element, Geometry, Screen


def node(box, text="", *children, **attributes):
    return Box(*box), text, children, attributes


def button(box, text="", *children, **attributes):
    return node(box, text, *children, **{"kind": "Button", "clickable": True} | attributes)


def field(box, text="", **attributes):
    return node(box, text, **{"kind": "EditText", "editable": True, "focused": True} | attributes)


def layout(*nodes, size=(1080, 2400), **attributes):
    elements = []

    def add(each, parent):
        box, text, children, own = each
        elements.append(Element(index := len(elements), box, parent, text=text, **own))
        for child in children:
            add(child, index)

    for each in nodes:
        add(each, None)
    return Screen(Geometry(*size), tuple(elements), **attributes)


def png(size, colour="white"):
    Image.new("RGB", size, colour).save(data := BytesIO(), "PNG", compress_level=1)
    return data.getvalue()


def written(size, lines, height):
    """A PNG with each of `lines`' texts at its place, in black letters of that `height`."""
    picture = Image.new("RGB", size, "white")
    for text, place in lines.items():
        ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(height))
    picture.save(data := BytesIO(), "PNG", compress_level=1)
    return data.getvalue()
