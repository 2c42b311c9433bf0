"""The source map leaves nothing out, and the links of the reference pages lead somewhere."""

import functools
import inspect
import pkgutil
import re

import nbformat
import pytest

from tools.refresh import ROOT

REFERENCE = ROOT / "book/reference"
LINKING_PAGES = [
    "source-map.md",
    "notation.md",
    "corrections.ipynb",
    "pitfalls.ipynb",
    "teaching.ipynb",
    "your-own-problem.ipynb",
]

# How many of each kind of numbered item the two documents have.
COUNTS = {
    "Watanabe": {
        "Algorithm": 17,
        "Assumption": 1,
        "Definition": 6,
        "Equation": 17,
        "Figure": 1,
        "Table": 1,
        "Theorem": 4,
    },
    "Vidyasagar": {"Equation": 45, "Example": 1, "Theorem": 5},
}
SECTIONS = {
    "Watanabe": """
        1 2 3 3.1 3.2 3.3 3.4 3.5 4 4.1 4.2 5 5.1 5.2 5.3 5.3.1 5.3.2
        6 6.1 6.2 6.2.1 6.2.2 6.2.3 6.2.4 7 7.1 7.2 7.3 8 8.1 8.1.1 8.1.2 8.2 8.3 8.4
        9 9.1 9.2 9.3 9.3.1 9.3.2 10 10.1 10.2 10.3 11 11.1 11.2 11.3 11.4 12
    """,
    "Vidyasagar": "I II II-A II-B II-C III III-A III-B III-C IV IV-A IV-B IV-C",
}


@functools.cache
def prose(page):
    if page.suffix == ".md":
        return page.read_text("utf-8")
    cells = nbformat.read(page, as_version=4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def anchors(page):
    """What a link may name on a page: citations, or theorems, equations and headings."""
    if page.name == "bibliography.md":
        return re.findall(r"@\w+\{(\w+),", (ROOT / "book/references.bib").read_text("utf-8"))
    text = re.sub(r"(?ms)^```.*?^```", "", prose(page))
    theorems = re.findall(r"\{prf:\w+\}.*\n:label: (\S+)", text)
    equations = re.findall(r"(?m)\$\$ \((\S+)\)$", text)
    headings = re.findall(r"(?m)^#{1,3} (.+)", text)
    slugs = [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
    return theorems + equations + slugs


def leads_somewhere(link):
    name, _, anchor = link.partition("#")
    page = (REFERENCE / name).resolve()
    listed = re.findall(r"file: (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
    in_book = page.is_file() and page.with_suffix("") in [(ROOT / f).resolve() for f in listed]
    return in_book and (not anchor or anchor in anchors(page))


def has_an_entry(role, name):
    """Sphinx sets a name that the manual lacks as plain text, and gives no warning."""
    try:
        found = pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    entries = re.findall(r"\.\. auto\w+:: (?:rlnotes\.)?([\w.]+)", prose(REFERENCE / "api.md"))
    short = name.removeprefix("rlnotes.")
    documented = short in entries or short.rpartition(".")[0] in entries
    return documented and role == ("class" if inspect.isclass(found) else "func")


def sources(author):
    """The first column of an author's rows, for those that link to a chapter."""
    part = prose(REFERENCE / "source-map.md").split(f"\n## {author}\n")[1].split("\n## ")[0]
    return ", ".join(re.findall(r"(?m)^\| ([^|]+) \| [^|]*\]\(\.\./", part))


def numbers(kind, text):
    if kind != "Equation":
        return {int(n) for n in re.findall(rf"{kind} (\d+)", text)}
    spans = re.findall(r"\((\d+)\)(?:–\((\d+)\))?", text)
    return {n for first, last in spans for n in range(int(first), int(last or first) + 1)}


@pytest.mark.parametrize("name", LINKING_PAGES)
def test_every_link_has_a_target(name):
    links = re.findall(r"\]\((?!https://)([^)]+)\)", prose(REFERENCE / name))
    assert links
    links = [name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not leads_somewhere(link)] == []


def test_every_function_is_in_the_package_and_its_manual():
    roles = re.findall(r"\{py:(\w+)\}`~?([^`]+)`", prose(REFERENCE / "source-map.md"))
    assert roles
    assert [name for role, name in roles if not has_an_entry(role, name)] == []


@pytest.mark.parametrize(("author", "kind"), [(a, kind) for a in COUNTS for kind in COUNTS[a]])
def test_every_numbered_item_is_mapped(author, kind):
    assert numbers(kind, sources(author)) == set(range(1, COUNTS[author][kind] + 1))


@pytest.mark.parametrize("author", SECTIONS)
def test_every_section_is_mapped(author):
    assert set(re.findall(r"§([\w.-]+)", sources(author))) == set(SECTIONS[author].split())


def test_missing_targets_are_noticed():
    chapter = "../course/06-temporal-difference.ipynb"
    assert leads_somewhere(f"{chapter}#alg-td0") and has_an_entry("func", "rlnotes.td0")
    assert not leads_somewhere("../course/99-absent.ipynb")
    assert not leads_somewhere(f"{chapter}#absent-heading")
    assert not leads_somewhere(f"{chapter}#alg-ucb"), "a label of another chapter"
    assert not leads_somewhere("bibliography.md#absent2000")
    assert not has_an_entry("func", "rlnotes.absent")
    assert not has_an_entry("class", "rlnotes.td0")
    assert not has_an_entry("func", "rlnotes.problems.belief.update_belief"), "not in the manual"
