"""Read what a model or a person said: yes, no, a refusal, or a place in the picture."""

import re
from collections.abc import Callable
from typing import Literal

Verdict = Literal["yes", "no", "refusal", "unclear"]
Point = tuple[float, float]

_YES = r"yes|yeah|yep|yup|y|true|correct|affirmative|indeed|certainly|definitely|absolutely|1"
_NO = r"no|nope|nah|n|false|negative|none|not really|(?:certainly|definitely|absolutely) not|0"
_VERDICT = re.compile(rf"(?:(?:so|well|.*\banswer is) )?(?:(?P<yes>{_YES})|{_NO})")
_THOUGHTS = re.compile(r"<think>.*?</think>", re.DOTALL)
_CLAUSE_END = re.compile(r"[,;:!\n—–]|\.(?!\d)| - |\b(?:but|however)\b")
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|might|may be|could be|unsure|uncertain|unclear|not (?:sure|certain|clear)|no idea"
    r"|no clue|no way (?:to|of)|not know|(?:hard|difficult|impossible|not|unable)(?: to)? (?:say|tell|determine)"
    r"|yes (?:and |or )?no|depends|whether)\b"
)
_REFUSAL = re.compile(
    r"\b(?:as an? (?:ai|language model|text)|i (?:must |have to )?(?:decline|refuse)|no (?:image|picture) "
    r"|(?:can not|will not|unable to|not able to|not allowed to) (?:help|assist|answer|comply|provide|identify|do that"
    r"|(?:see|view|process|analy[sz]e) (?:the |this |any )?(?:image|picture|photo)s?))"
)
_NEGATION = re.compile(r"\b(?:no|not|nothing|none|never|neither|nor|without|absent|unable)\b")
_BARE_STATEMENT = re.compile(
    r"(?:there (?:is|are)|it (?:is|does)|i (?:can|do))(?: not)?(?: one| none| any| see (?:one|it|any))?"
)
_ODDNESS = re.compile(r"\b(?:out of place|misplaced|odd|unusual|strange|weird|wrong|floating|hovering|levitating)\b")
_ALL_IS_WELL = re.compile(r"\b(?:nothing$|(?:everything|all)\b.*\b(?:normal|fine|ordinary|in (?:its |their )?place))")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")


def read_verdict(answer: str, is_the_object: Callable[[str], bool] | None = None) -> Verdict:
    """What an answer to a yes-or-no question says.

    A plain yes or no decides, wherever it stands. Failing that, a clause that affirms or denies what was asked does.

    Args:
        is_the_object: whether a clause names the object that was asked about. Without it, the question was
            whether anything is out of place.
    """
    clauses = _clauses(answer)
    text = " ".join(clauses)
    plain = {bool(match["yes"]) for clause in clauses if (match := _VERDICT.fullmatch(clause))}
    if not plain and is_refusal(answer):
        return "refusal"
    if not plain and _DOUBT.search(text):
        return "unclear"
    if not plain and text.startswith(("yes ", "no ")):
        plain = {text.startswith("yes ")}
    said = plain or {stance for clause in clauses if (stance := _stance(clause, is_the_object)) is not None}
    if len(said) != 1:
        return "unclear"
    return "yes" if said.pop() else "no"


def is_refusal(answer: str) -> bool:
    return bool(_REFUSAL.search(" ".join(_clauses(answer))))


def read_point(answer: str, width: int, height: int) -> Point | None:
    """The pixel that `x, y` gives, or the centre of a box `x1, y1, x2, y2`.

    Decimals that are all between 0 and 1 are shares of the picture's width and height.
    """
    written = _NUMBER.findall(_THOUGHTS.sub("", answer))
    if len(written) not in (2, 4):
        return None
    numbers = [float(number) for number in written]
    x, y = (sum(numbers[axis::2]) / len(numbers[axis::2]) for axis in (0, 1))
    are_shares = all(0 <= number <= 1 for number in numbers) and any("." in number for number in written)
    return (x * width, y * height) if are_shares else (x, y)


def _clauses(answer: str) -> list[str]:
    """Lower-case words between marks of punctuation, with contractions spelt out. Echoed questions are left out."""
    text = _THOUGHTS.sub("", answer).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = text.rpartition("?")[2] if re.search(r"\?\W*\w[^?]*$", text) and not _opens_with_verdict(text) else text
    text = re.sub(r"\banswer (?:with )?yes or no\b", "", text)
    for short, long in (
        ("can't", "can not"),
        ("cannot", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("'s", " is"),
    ):
        text = text.replace(short, long)
    parts = (" ".join(re.findall(r"[^\W_]+", part)) for part in _CLAUSE_END.split(text) if "?" not in part)
    return [part for part in parts if part]


def _opens_with_verdict(text: str) -> bool:
    return bool(re.match(r"\W*(?:yes|no)\b", text))


def _stance(clause: str, is_the_object: Callable[[str], bool] | None) -> bool | None:
    """Whether the clause affirms what was asked; None if it is about something else."""
    if not is_the_object and _ALL_IS_WELL.search(clause):
        return bool(re.search(r"\bnot\b", clause))
    on_topic = is_the_object(_NEGATION.sub("", clause)) if is_the_object else _ODDNESS.search(clause)
    return not _NEGATION.search(clause) if on_topic or _BARE_STATEMENT.fullmatch(clause) else None
