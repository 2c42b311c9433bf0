"""Read episodes from text as people type it."""

import re
from collections.abc import Iterator, Mapping

from rlnotes.core import checks
from rlnotes.problems.episodes import Episode

# From the strongest to the weakest. Arrows and dashes count as spaces.
_SEPARATORS = (";", ",", " ")
_BLANK = re.compile(r"[\s\ufeff\u200b>→–—.'\"‘’“”()\[\]-]")


def parse_episodes(text: str, *, rewards: Mapping[str, float], terminal: str) -> list[Episode]:
    """Read episodes whose states are single letters, such as ``"ABABBC, BBC"``.

    Letter case and blank lines do not matter. Spaces, commas, semicolons and arrows may stand
    between states or between episodes. A line may hold several episodes, and each must end in a
    terminal state.

    Args:
        text: What was typed.
        rewards: What each state that is not terminal pays when it is left.
        terminal: The letter of the terminal state, or the letters of several.
    """
    text, rewards = checks.text("text", text), checks.mapping("rewards", rewards, "state to reward")
    paid = {state: checks.number(f"rewards[{state!r}]", r) for state, r in rewards.items()}
    known = [*paid, *checks.listed("terminal", terminal)]
    by_letter = {state.lower(): state for state in known if isinstance(state, str)}
    if len(by_letter) < len(known) or not all(len(c) == 1 and c.isalnum() for c in by_letter):
        raise ValueError(f"the states must be different single letters, not {known}")

    episodes = []
    for number, line in enumerate(text.splitlines(), start=1):
        for stretch in _stretches(_BLANK.sub(" ", line), _SEPARATORS):
            states: list[str] = []
            for letter in stretch:
                if letter.lower() not in by_letter:
                    raise ValueError(
                        f"line {number}: {letter!r} is not a state; use {', '.join(known)}"
                    )
                states.append(by_letter[letter.lower()])
                if states[-1] not in paid:
                    if len(states) == 1:
                        raise ValueError(
                            f"line {number}: an episode cannot begin in the terminal state "
                            f"{states[0]}"
                        )
                    episodes.append(Episode(states, [paid[state] for state in states[:-1]]))
                    states = []
            if states:
                raise ValueError(
                    f"line {number}: {''.join(states)} does not end in {' or '.join(terminal)}, "
                    "so its returns are unknown"
                )
    if not episodes:
        raise ValueError(f"type at least one episode, such as {''.join(paid)}{terminal[:1]}")
    return episodes


def _stretches(text: str, separators: tuple[str, ...]) -> Iterator[str]:
    """The runs of letters that must each hold whole episodes."""
    parts = [part for part in text.split(separators[0]) if _letters(part)] if separators else []
    # No episode has just one state, so beside a lone letter the separator stands between states,
    # unless the same line also has states that are written with nothing between them.
    if parts and (all(len(_letters(part)) > 1 for part in parts) or re.search(r"\w\w", text)):
        for part in parts:
            yield from _stretches(part, separators[1:])
    else:
        yield _letters(text)


def _letters(text: str) -> str:
    return "".join(character for character in text if character not in _SEPARATORS)
