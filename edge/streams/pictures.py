"""From a decoded frame to pixels."""

from io import BytesIO

from sideclaw.edge.streams.source import Frame


def jpeg(frame: Frame, longest_edge: int) -> bytes:
    """`frame` upright, and no larger than `longest_edge`."""
    image = frame.picture.to_image().rotate(frame.rotation, expand=True)  # type: ignore[no-untyped-call]
    image.thumbnail((longest_edge, longest_edge))
    image.save(data := BytesIO(), "JPEG", quality=88)
    return data.getvalue()
