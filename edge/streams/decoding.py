"""Packets in, frames out: steady times, rotation, and no stop for a damaged packet."""

from __future__ import annotations

from collections.abc import Iterator

from av import FFmpegError, Packet, VideoFrame
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream


def rotation_of(picture: VideoFrame) -> int:
    """Degrees anticlockwise that turn `picture` upright, to the nearest quarter turn."""
    return round(picture.rotation / 90) % 4 * 90


def decode_packet(decoder: VideoCodecContext, packet: Packet[VideoStream] | None) -> Iterator[VideoFrame]:
    """The pictures that `packet` completes; none if it is damaged. `None` drains the decoder."""
    try:
        yield from decoder.decode(packet)
    except FFmpegError:
        return
