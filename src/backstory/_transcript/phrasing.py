"""Judges what a prompt says without understanding it.

People prompt in every language, so length, questions and numbered lists decide first. The few words known here only
sharpen that: a language that lacks them is judged by structure alone.
"""

import re
from collections.abc import Iterator
from functools import cache

CODE_BLOCK = re.compile(r"(?ms)^ *```.*?^ *```")

_JUDGED = 1000  # characters; a prompt that goes on for longer is judged by its start
_CLOSING = 500  # characters at the end of a message, in which a question is one that awaits an answer

_ASSENTS = frozenset(
    """y yes yeah yea yep yup ok okay k sure fine good great perfect agreed lgtm no nope continue proceed resume retry
    ja jawohl genau nein weiter oui ouais d'accord vas-y non continuez si sí sì vale dale claro adelante sigue continúa
    continua hazlo sim não tak да нет ок давай хорошо продолжай evet tamam 네 예 응 계속""".split()
)
_UNSPACED_ASSENT = re.compile(r"好的?|是的?|对|可以|继续|繼續|はい|うん|ええ|お願い(?:します)?|続けて(?:ください)?")
_POINTING = frozenset("this that these those above same suggested".split())
_REFERRING = _POINTING | frozenset("it them both again option".split())
_FILLERS = (
    _ASSENTS
    | _REFERRING
    | frozenset(
        """a an the all and or but if so then now also just too maybe please pls thanks thank sorry i i'd i'm i'll we
        you me us my your let let's lets can could would should shall will do does did is are be it's that's go ahead
        on keep going to of for with in at one want like think sounds looks try take look until done next bitte mach
        das por favor""".split()
    )
)
# Words about how to go about the work, which do not say what the work is.
_CHORES = frozenset(
    """start implement implementing make new branch commit commits meaningful individual separate push open pr short
    description when necessary run""".split()
)
_ORDERS = frozenset("add write create make build fix remove delete rename update change implement".split())
_FOLLOW_UPS = frozenset("test tests doc docs comment comments more another lint linting commit commits branch".split())

# In scripts that put no spaces between words, two characters count as one word. Such a wide class of characters is
# slow to compile, so that is left until a text needs it.
_UNSPACED_WORD = "[\u0e01-\u0e4e\u3041-\u30ff\u3400-\u9fff]{1,2}"
_WORD = re.compile(r"[^\s,;+\u3001\u3002\uff01\uff0c\uff1f]+")
_PUNCTUATION = "!\"#$%&'()*-./:<=>?@[\\]^_`{|}~¿¡«»“”…–—"
_BARE_COMMAND = re.compile(r"/[\w:.-]+")
# Most titles need none of these, so they are compiled on first use.
_CLAUSE_END = r"[,;.!\n\u3001\u3002\uff01\uff0c]| and | [—–-] "
_SHORT_OPENER = r"^[^\W\d]{1,4}[,\u3001\uff0c]"  # as "yes," is in most languages
_MACHINE_WORD = r"[\d/\\=_<>{}\[\]|$@]|^-|^\W+$"
_POLITE_OPENER = r"(?i)\s*(?:can|could|would|will) you\b"
_QUESTION_MARK = r"[?\uff1f\u061f](?![\w=&])|\uff1f"
_OPTION = r"(?im)^[#*> ]{0,8}(?:\w{4,12} )?\(?#?(\d{1,2}|[a-h])(?:[.):]|\*\*| [—–-])[* ]"
_SENTENCE_END = r"(?<=[^\d\s][.!?])(?<!\.\w\.) +|(?<=[\u3002\uff01\uff1f])"
_NAME_PART = r"[A-Z]?[^\W\d_A-Z]{3,}|[A-Z]{3,}(?![a-z])"


def words(text: str) -> list[str]:
    found = (word.strip(_PUNCTUATION) for word in _WORD.findall(_spaced(text[:_JUDGED].lower().replace("’", "'"))))
    return [word for word in found if word]


def _spaced(text: str) -> str:
    return text if text.isascii() else re.sub(_UNSPACED_WORD, r" \g<0> ", text)


def substance(text: str) -> int:
    """Count the words that say what is wanted."""
    return sum(word not in _CHORES for word in _own_words(text))


def _own_words(text: str) -> list[str]:
    """Return the words that are not numbers, single letters, assents or fillers."""
    said = words(_UNSPACED_ASSENT.sub(" ", text[:_JUDGED]))
    return [word for word in said if len(word) > 1 and not word.isdigit() and word not in _FILLERS]


def is_bare_command(text: str) -> bool:
    return bool(_BARE_COMMAND.fullmatch(text))


def says_nothing(text: str) -> bool:
    """Tell whether a prompt is a bare slash command, a number or an assent."""
    return is_bare_command(text) or not _own_words(text)


def agrees(text: str) -> bool:
    """Tell whether a prompt opens with yes or no, perhaps after the number of the question that it answers."""
    first = [word for word in words(text)[:2] if not word.isdigit()][:1]
    return not _ASSENTS.isdisjoint(first) or bool(_UNSPACED_ASSENT.match(text))


def goes_along(text: str, message: str) -> bool:
    """Tell whether a prompt accepts what a message offers, although it may go on to say how to work.

    Such a prompt opens with yes, and its first clause after that names next to nothing: "yes, start, and commit often".
    """
    opener = re.match(_SHORT_OPENER, text)
    if not agrees(text) and not (opener and _own_words(opener[0]) and asks(message)):
        return False
    first = first_clause(text)
    if not substance(first):
        return True
    return substance(first) < 3 and (asks(message) or bool(topics(first) & topics(message[-_CLOSING:])))


def first_clause(text: str) -> str:
    """Return the first clause of a prompt that says more than yes."""
    return next(filter(_own_words, re.split(_CLAUSE_END, re.sub(_SHORT_OPENER, "", text[:_JUDGED]))), "")


def is_order(text: str) -> bool:
    """Tell whether a prompt is a plain order that names its own object, such as "Add tax"."""
    verb, *rest = words(text) or [""]
    return verb in _ORDERS and substance(" ".join(rest)) > 0 and not follows_up(text) and not refers_back(text)


def asks_for_other(text: str, message: str) -> bool:
    """Tell whether a prompt is a polite request, such as "can you commit?", for what the message did not offer."""
    if not re.match(_POLITE_OPENER, text) or refers_back(text):
        return False
    is_offered = asks(message) and subject(text) <= topics(message[-_CLOSING:])
    return not is_offered


def follows_up(text: str) -> bool:
    """Tell whether a prompt asks for something that usually goes with other work, such as a test."""
    return not _FOLLOW_UPS.isdisjoint(words(text))


def refers_back(text: str) -> bool:
    """Tell whether a prompt points outside itself. In "add a rule that rounds it", the words point within."""
    said = words(text)
    first = next((position for position, word in enumerate(said) if word in _REFERRING), None)
    return first is not None and (substance(" ".join(said[:first])) < 2 or not _POINTING.isdisjoint(said[-2:]))


def asks(message: str) -> bool:
    """Tell whether a message ends on a question."""
    return is_question(message[-_CLOSING:])


def is_prose(text: str) -> bool:
    """Tell whether a text is mostly plain words, as a command or a line of a log is not."""
    said = _spaced(text[:_JUDGED]).split()
    return sum(not re.search(_MACHINE_WORD, word) for word in said) * 5 > len(said) * 3


def is_question(text: str) -> bool:
    return bool(re.search(_QUESTION_MARK, text))


def options(message: str) -> dict[str, int]:
    """Return where each numbered or lettered item of a message starts. Of two lists, the later one counts."""
    return {found[1].lower(): found.start() for found in re.finditer(_OPTION, message)}


def picked_options(prompt: str, message: str) -> list[int]:
    """Return where the items of `message` start that `prompt` picks by their number or letter."""
    offered, named = options(message), words(prompt)
    if "a" in named[:-1] and not re.search(r"(?<!^)\bA\b|\ba (?:\+|and\b)", prompt):
        named = [word for word in named if word != "a"]  # the article
    return [offered[word] for word in dict.fromkeys(named) if word in offered]


def topics(text: str) -> set[str]:
    """Return the stems of a text's telling words, with names such as `maxPackBytes` taken apart."""
    unspaced = [] if text.isascii() else [word for word in re.findall(_UNSPACED_WORD, text) if len(word) > 1]
    parts = (part.lower() for part in re.findall(_NAME_PART, _spaced(text)) + unspaced)
    return {part.removesuffix("s")[:6] for part in parts if part not in _FILLERS and part not in _ORDERS}


def subject(text: str) -> set[str]:
    """Return a prompt's topics, without those that only say how to go about the work."""
    return topics(text[:_JUDGED]) - _chore_topics()


@cache
def _chore_topics() -> set[str]:
    return topics(" ".join(_CHORES))


def sentences(line: str) -> Iterator[str]:
    return filter(None, re.split(_SENTENCE_END, line))
