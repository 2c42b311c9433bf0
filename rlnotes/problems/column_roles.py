"""What the words of a column's name, such as ``to_state`` or ``Decision``, say that it holds."""

import re

STATE, ACTION, NEXT_STATE, PROBABILITY, REWARD, TERMINATED = range(6)

_STATES = {"state", "states", "s"}
_BEFORE = {"from", "source", "src", "origin", "old", "previous", "prev", "before", "start"}
_BEFORE |= {"initial"}
_AFTER = {"to", "next", "new", "successor", "destination", "dest", "dst", "target", "after"}
_AFTER |= {"end", "final", "result", "resulting", "prime", "sprime", "sp", "ns", "'", "′", "’"}
_ACTIONS = {"action", "actions", "act", "decision", "choice", "move", "control"}
_CHANCES = {"probability", "probabilities", "prob", "probs", "proba", "chance", "likelihood"}


def suggested(name: str) -> set[int]:
    """The places that ``name`` fits, or none if it is unfamiliar."""
    words = _words(name)
    if words & _CHANCES:
        return {PROBABILITY}
    of_state = bool(words & _STATES)
    before, after = bool(words & _BEFORE), bool(words & _AFTER) or (of_state and "2" in words)
    if words & _ACTIONS and not of_state:
        return {ACTION, NEXT_STATE} if "to" in words else {ACTION}
    if before != after:
        return {STATE if before else NEXT_STATE}
    # The current state may come before a next one, or after a previous one.
    return {STATE, NEXT_STATE} if of_state or "current" in words else set()


def mentions_state(name: str) -> bool:
    """Whether ``name`` says outright that it is a state's."""
    return bool(_words(name) & _STATES)


def _words(name: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?=state))", " ", name).lower()
    spaced = re.sub(r"\(.*\)|['’]s\b", " ", spaced)  # units, and possessives
    return set(re.findall(r"[^\W\d_]+|\d+|(?<=\w)['′’]$", spaced))
