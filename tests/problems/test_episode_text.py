import pytest

import rlnotes as rl


def read(text):
    return rl.parse_episodes(text, rewards={"A": 3, "B": 2}, terminal="C")


@pytest.mark.parametrize(
    "text",
    [
        "ABABBC\nBBC\nBAABC",
        "ABABBC, BBC, BAABC.",
        "ababbc bbc baabc",
        "\n\n  ABABBC  \r\n\r\n\tbBc,\r\nBAABC;\n\n",
        "A B A B B C\nB B C\nB A A B C",
        "a, b, a, b, b, c\nb,b,c\nB, A,A ,B C",
        "A B A B B C, B B C, B A A B C",
        "A,B,A,B,B,C B,B,C B,A,A,B,C",
        "A,B,A,B,B,C; B,B,C; B,A,A,B,C",
        "A -> B -> A -> B -> B -> C\nB→B→C\nB-A-A-B-C",
        '\ufeff["ABABBC",\u00a0"BBC", "BAABC"]',
        "ABABBCBBCBAABC",
    ],
)
def test_as_people_type(text):
    assert read(text) == [
        rl.Episode("ABABBC", [3, 2, 3, 2, 2]),
        rl.Episode("BBC", [2, 2]),
        rl.Episode("BAABC", [2, 3, 3, 2]),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "at least one episode, such as ABC"),
        (" ,\n", "at least one episode"),
        ("ABC\n\nABX", "line 3: 'X' is not a state"),
        ("ABAB\nBBC", "line 1: ABAB does not end in C"),
        ("ABAB, BBC", "ABAB does not end in C"),
        ("ABAB BBC", "ABAB does not end in C"),
        ("A B, B B C", "AB does not end in C"),
        ("A, BBC", "A does not end in C"),
        ("ABCC", "cannot begin in the terminal state"),
    ],
)
def test_what_is_wrong_or_ambiguous_gets_a_message(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        read(text)
