"""Blackjack with an infinite deck, as an exact model."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rlnotes.problems.mdp import MDP

Hand = tuple[int, str]  # the total, and "hard", "soft" or "natural"

# An ace is 1 here, and the three court cards count as tens.
_CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
_EMPTY, _NATURAL = (0, "hard"), (21, "natural")
_FIRST_CHOICE, _DEALER_STICKS = 12, 17


def blackjack() -> MDP:
    """Sutton and Barto's Example 5.1: ``"stick"`` or ``"hit"``, for a final reward of +1, 0 or −1.

    A state is ``(total, dealer's card, kind)``. The total runs from 12 to 21, since a lower hand
    draws without being asked, and the dealer's ace is 1. A hand is ``"soft"`` if it counts an ace
    as 11, and otherwise ``"hard"``. A 21 from the first two cards is ``"natural"``: it can only
    stick, and it wins unless the dealer has one too, which is a draw. The dealer sticks on any 17
    or more, and equal totals draw. These are the rules of Gymnasium's ``Blackjack-v1`` with
    ``sab=True``. The terminal state is ``"end"``, and γ = 1.
    """
    hands = [(total, kind) for kind in ("hard", "soft") for total in range(_FIRST_CHOICE, 22)]
    states = [(total, card, kind) for total, kind in [*hands, _NATURAL] for card in _CARDS]
    dealt = _after_a_card(lambda card: _played_from(card, _FIRST_CHOICE))
    start = {(total, card, kind): dealt[total, kind] * _CARDS[card] for total, card, kind in states}
    rows = [row for state in states for row in _rows(*state)]
    return MDP.from_transitions(rows, gamma=1, start=start, terminal="end", states=[*states, "end"])


def _rows(total: int, showing: int, kind: str) -> list[tuple[Any, ...]]:
    state = total, showing, kind
    outcomes: dict[tuple[str, Any, int], float] = defaultdict(float)
    for dealer, p in _played_from(showing, _DEALER_STICKS).items():
        outcomes["stick", "end", _payoff((total, kind), dealer)] += p
    for card, p in _CARDS.items() if kind != "natural" else []:
        new_total, new_kind = _add((total, kind), card)
        if new_total > 21:
            outcomes["hit", "end", -1] += p
        else:
            outcomes["hit", (new_total, showing, new_kind), 0] += p
    return [(state, action, s_next, p, reward) for (action, s_next, reward), p in outcomes.items()]


def _payoff(player: Hand, dealer: Hand) -> int:
    if player == _NATURAL:
        return int(dealer != _NATURAL)
    if dealer[0] > 21:
        return 1
    return (player[0] > dealer[0]) - (player[0] < dealer[0])


def _add(hand: Hand, card: int) -> Hand:
    total, kind = hand
    lowest = total - 10 * (kind == "soft") + card
    has_ace = kind == "soft" or card == 1
    return (lowest + 10, "soft") if has_ace and lowest + 10 <= 21 else (lowest, "hard")


def _after_a_card(then: Callable[[int], dict[Hand, float]]) -> dict[Hand, float]:
    """The distribution of a hand, given ``then(card)``, its distribution once that is drawn."""
    final: dict[Hand, float] = defaultdict(float)
    for card, chance in _CARDS.items():
        for hand, p in then(card).items():
            final[hand] += chance * p
    return final


@functools.cache
def _played_from(first: int, least: int) -> dict[Hand, float]:
    """The distribution of a hand that starts with the card ``first`` and draws up to ``least``."""
    hands = {second: _add(_add(_EMPTY, first), second) for second in _CARDS}
    hands |= {second: _NATURAL for second, hand in hands.items() if hand[0] == 21}
    return _after_a_card(lambda second: _drawn_up_to(hands[second], least))


@functools.cache
def _drawn_up_to(hand: Hand, least: int) -> dict[Hand, float]:
    if hand[0] >= least:
        return {hand: 1.0}
    return _after_a_card(lambda card: _drawn_up_to(_add(hand, card), least))
