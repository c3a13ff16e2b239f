"""List the forms that an English word takes, and the words that only hold a question together.

A search asks for each form of a word, so an index holds words as they were written. A stemmer would need a second
index to tell an exact match from another, and SQLite's stems differ from PostgreSQL's. The rules may make up forms
that no one writes, which find nothing; what they must avoid is another word.
"""

import re

FILLERS = frozenset(
    """a about am an and any are as at be because been being but by can could did didn do does doesn doing don for from
    had has have here how i if in into is isn it its me my not of on or our s should so some t than that the their them
    then there these they this those to us was wasn we were what when where which who why will with would you your
    """.split()
)

# Each verb is followed by its past forms. Those that are words in their own right, such as "left", are not here.
_IRREGULAR = {
    verb: past
    for verb, *past in map(
        str.split,
        """begin began begun, bind bound, break broke broken, bring brought, build built, buy bought, catch caught,
        choose chose chosen, draw drew drawn, drive drove driven, fall fell fallen, feed fed, find found,
        forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, grow grew grown, hang hung,
        hide hid hidden, hold held, keep kept, know knew known, lose lost, make made, mean meant, override overrode
        overridden, overwrite overwrote overwritten, pay paid, rebuild rebuilt, rerun reran, rewrite rewrote rewritten,
        run ran, say said, see saw seen, seek sought, sell sold, send sent, show showed shown, sleep slept, spend spent,
        stick stuck, take took taken, tell told, think thought, throw threw thrown, undo undid undone,
        write wrote written""".split(","),
    )
}
_PLURALS = {"analysis": "analyses", "child": "children", "index": "indices", "matrix": "matrices", "person": "people"}
_BASES = {form: base for base, forms in _IRREGULAR.items() for form in forms} | {b: a for a, b in _PLURALS.items()}
# They look like forms of shorter words, which they are not.
_UNINFLECTED = FILLERS | {"during", "evening", "news"}

# An ending, and what may stand in its place in the word's base.
_ENDINGS = {
    "s": [""],
    "es": [""],
    "ies": ["y"],
    "ied": ["y"],
    "ed": ["", "e"],
    "ing": ["", "e"],
    "ying": ["ie"],
    "ion": ["", "e"],
    "ation": ["e"],
    "ication": ["y"],
    "ment": [""],
}
# A verb's ending, and that of the noun made from it. The letters asked for before it keep "state" from "station".
_NOUNS = [
    (r"(...at|..ut|..let)e$", r"\1ion"),
    (r"(...ct|...rt|..pt|..ess)$", r"\1ion"),
    (r"(...i[sz]|...ur|..pil|..erv)e$", r"\1ation"),
    (r"(...if)y$", r"\1ication"),
    (r"(..oy|..ace|..age|..ove|..ign|..ach|..lop)$", r"\1ment"),
]


def other_forms(word: str) -> tuple[str, ...]:
    """Return the other forms of a word, in lower case: "hooks", "hooked" and more for "hook"."""
    word = word.lower()
    if not re.fullmatch("[a-z]{3,30}", word) or word in _UNINFLECTED:
        return ()
    families = (_forms(base) for base in _possible_bases(word) if _may_be_base(base))
    forms = {form for family in families if word in family for form in family}
    return tuple(sorted(forms - {word} - _UNINFLECTED))


def _possible_bases(word: str) -> set[str]:
    bases = {word, _BASES.get(word, word)}
    for form in {word, word.removesuffix("s")}:
        for ending, replacements in _ENDINGS.items():
            if form.endswith(ending):
                root = form.removesuffix(ending)
                bases |= {root[:-1], *(root + replacement for replacement in replacements)}  # "stopped" doubled its p
    return bases


def _may_be_base(base: str) -> bool:
    """Say whether it has a syllable before any final e, so that "string" is no form of "str"."""
    if re.search("[aeiouy].*ings?$", base):  # it is a form itself
        return False
    return len(base) >= 3 and base not in _UNINFLECTED and bool(re.search("[aeiouy]", base.removesuffix("e")))


def _forms(base: str) -> set[str]:
    roots = _roots(base)
    past = _IRREGULAR.get(base) or [re.sub("(?<=[^aeiou])y$", "i", root.removesuffix("e")) + "ed" for root in roots]
    nouns = [base, *(re.sub("ie$", "y", root) + "ing" for root in roots)]
    nouns += [re.sub(ending, noun, base) for ending, noun in _NOUNS if re.search(ending, base)]
    return {*past, *nouns, *(plural for noun in nouns for plural in _plurals(noun))}


def _roots(base: str) -> list[str]:
    """Return what "ing" is added to. Stress decides whether a longer word doubles its last letter, so it has both."""
    if not re.search("(?:[^aeiou]|qu)[aeiou][bdfgklmnprtvz]$", base):
        return [re.sub("(?<![eio])e$", "", base)]
    doubled = base + base[-1]
    return [doubled] if len(re.findall("[aeiouy]+", base)) == 1 else [base, doubled]


def _plurals(noun: str) -> list[str]:
    if re.search("(?:[sxz]|[cs]h)$", noun):
        regular = [f"{noun}es"]
    elif re.search("[^aeiou]y$", noun):
        regular = [f"{noun[:-1]}ies"]
    else:
        regular = [f"{noun}s", f"{noun}es"] if noun.endswith("o") else [f"{noun}s"]
    return [*regular, _PLURALS.get(noun, noun)]
