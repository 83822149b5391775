"""Which site a frame belongs to."""

from playwright.async_api import Frame


def frame_with_origin(frame: Frame) -> Frame:
    """Itself, or the nearest around it that has a web address: a blank frame has its parent's origin."""
    while not frame.url.startswith("http") and frame.parent_frame:
        frame = frame.parent_frame
    return frame
