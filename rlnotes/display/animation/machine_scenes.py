"""The mountain car, the cart-pole and the pendulum. A red arrow shows the latest action."""

import math

import numpy as np

from rlnotes.display.animation.shapes import (
    WHITE,
    WIDTH,
    Disc,
    Frame,
    Line,
    Point,
    Polygon,
    Scene,
    Shape,
    arrow,
    box,
    placed,
)
from rlnotes.display.colours import BLUE, GREEN, GREY, INK, PALE, RED, SKY
from rlnotes.envs.continuous import FLAG, MountainCar
from rlnotes.running.stages import PoleOnCart, Rod, Rollout

_CAR = [(-17, -6), (17, -6), (17, -14), (9, -15), (5, -22), (-9, -22), (-13, -15), (-17, -14)]
_WHEELS = [(-10, -4.5), (10, -4.5)]


def car_scene(car: MountainCar, rollout: Rollout) -> Scene:
    """The car on its hill, of which the part that it has covered is marked."""
    wall, edge, height = car.low[0], car.high[0], 210
    scale, rise = (WIDTH - 50) / (edge - wall), 70

    def road(position: float) -> Point:
        return 30 + scale * (position - wall), 125 - rise * math.sin(3 * position)

    hill = [road(position) for position in np.linspace(wall - 0.1, edge + 0.1, 60)]
    ground = Polygon([*hill, (hill[-1][0], height), (hill[0][0], height)], PALE)
    pennant = Polygon(placed([(0, -38), (20, -31), (0, -24)], road(FLAG)), GREEN)
    mast, buffer = placed([(0, 0), (0, -38)], road(FLAG)), placed([(0, 0), (0, -30)], hill[0])
    backdrop: list[Shape] = [ground, Line(hill, GREY, 1.5), Line(buffer, GREY, 4)]
    backdrop += [pennant, Line(mast, INK, 1.5)]

    frames, low, high = [], rollout.snapshots[0][0], rollout.snapshots[0][0]
    for (position, _), action in zip(rollout.snapshots, [1, *rollout.actions], strict=True):
        at, tilt = road(position), math.atan2(-3 * rise * math.cos(3 * position), scale)
        shapes: list[Shape] = [Polygon(placed(_CAR, at, tilt), BLUE)]
        shapes += [Disc(hub, 4.5, INK) for hub in placed(_WHEELS, at, tilt)]
        if push := action - 1:
            [tail] = placed([(-12 * push, -32)], at, tilt)
            shapes.append(arrow(tail, tilt + math.pi * (push < 0), 24, RED))
        reached, trail = min(max(position, low), high), []
        if position != reached:
            low, high = min(low, position), max(high, position)
            trail.append(Line((road(reached), at), SKY, 3.5))
        frames.append(Frame(shapes, trail))
    return Scene("the mountain car", height, backdrop, frames, rate=30)


def cart_scene(cart: PoleOnCart, rollout: Rollout) -> Scene:
    """The cart between the ends of its track, with dashed lines where the pole counts as fallen."""
    scale, rail, hinge = (WIDTH / 2 - 36) / cart.track_end, 112, 92
    pole = [(0, 0), (0, -scale * cart.pole_length)]
    backdrop: list[Shape] = [Line([(0, rail), (WIDTH, rail)], GREY, 1.5)]
    for end in (WIDTH / 2 - scale * cart.track_end, WIDTH / 2 + scale * cart.track_end):
        backdrop.append(Line([(end, rail), (end, rail + 9)], GREY, 2))
    frames = []
    for state, action in zip(rollout.snapshots, [None, *rollout.actions], strict=True):
        x, angle = WIDTH / 2 + scale * float(state[0]), float(state[2])
        limits = [placed(pole, (x, hinge), side * cart.fallen) for side in (-1, 1)]
        shapes: list[Shape] = [Line(limit, GREY, 1, dashed=True) for limit in limits]
        shapes += [box(x - 19, hinge, 38, rail - hinge - 1, INK)]
        shapes += [Line(placed(pole, (x, hinge), angle), BLUE, 5)]
        if action is not None:
            push = 2 * action - 1
            shapes.append(arrow((x - 12 * push, rail + 16), math.pi * (push < 0), 24, RED))
        frames.append(Frame(shapes))
    return Scene("the cart-pole", 140, backdrop, frames, rate=1 / cart.step_seconds)


def pendulum_scene(rod: Rod, rollout: Rollout) -> Scene:
    """The rod, with an arc for the torque. As in Gymnasium, anticlockwise is positive."""
    pivot, length, radius = (WIDTH / 2, 110), 92, 26
    backdrop = [Line([pivot, (pivot[0], 4)], GREY, 1, dashed=True)]
    frames = []
    for (cos, sin, _), torque in zip(rollout.snapshots, [0, *rollout.actions], strict=True):
        tip = pivot[0] - length * float(sin), pivot[1] - length * float(cos)
        shapes: list[Shape] = [Line((pivot, tip), BLUE, 10), Disc(pivot, 2.5, WHITE)]
        if abs(share := round(torque / rod.top_torque, 1)) > 0:
            angles = math.pi / 2 - share * np.linspace(-1.4, 1.4, 9)
            arc = [placed([(radius, 0)], pivot, angle)[0] for angle in angles]
            heading = angles[-1] - math.copysign(math.pi / 2, share)
            head = Polygon(placed([(0, -5), (9, 0), (0, 5)], arc[-1], heading), RED)
            shapes += [Line(arc, RED, 3), head]
        frames.append(Frame(shapes, [Disc((round(tip[0]), round(tip[1])), 1.5, SKY)]))
    return Scene("the pendulum", 215, backdrop, frames, rate=1 / rod.step_seconds)
