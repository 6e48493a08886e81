"""Reading back what a plot has drawn."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import AxLine, Line2D
from matplotlib.patches import Polygon


def new_axes(size=(9, 4)):
    return FigureCanvasAgg(Figure(size)).figure.subplots()


def has(ax, gid):
    return any(child.get_gid() == gid for child in ax.get_children())


def artist(ax, gid):
    [found] = [child for child in ax.get_children() if child.get_gid() == gid]
    return found


def points(ax, gid):
    """The vertices or markers of an artist, in data coordinates."""
    found = artist(ax, gid)
    if isinstance(found, AxLine):
        return np.array([found.get_xy1(), found.get_xy2()])
    if isinstance(found, Line2D):
        return found.get_xydata()
    if isinstance(found, Polygon):
        return found.get_xy()[: -1 if found.get_closed() else None]
    if hasattr(found, "levels"):
        return found.get_paths()[0].vertices
    return np.asarray(found.get_offsets())


def angle(ax, gid):
    """Of a straight line, in degrees from the horizontal."""
    dx, dy = np.diff(points(ax, gid), axis=0)[0]
    return (np.degrees(np.arctan2(dy, dx)) + 90) % 180 - 90


def as_set(vertices):
    return set(map(tuple, np.round(vertices, 7).tolist()))


def ink_under_labels(figure):
    """For each annotation, the dark pixels that it would cover and the labels that it touches."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    notes = [note for ax in figure.axes for note in ax.texts if note.get_text()]
    boxes = [note.get_window_extent() for note in notes]
    for note in notes:
        note.set_alpha(0)
    canvas.draw()
    dark = np.asarray(canvas.buffer_rgba())[::-1, :, :3].min(axis=2) < 170
    return {
        note.get_text(): int(dark[round(b.y0) : round(b.y1), round(b.x0) : round(b.x1)].sum())
        + b.count_overlaps(boxes)
        - 1
        for note, b in zip(notes, boxes, strict=True)
    }
