"""The questions' templates: ours, from `wordings.toml`, or a user's in their place."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.files import read_toml

Asked = Literal["presence", "out-of-place", "what", "where"]
ASKED: tuple[Asked, ...] = get_args(Asked)
FOLLOW_UPS: tuple[Asked, ...] = ("what", "where")
OURS = Path(__file__).with_name("wordings.toml")
MOST_WORDINGS = 20
LONGEST_WORDING = 2000
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
_PLACEHOLDERS = ("an_object", "object")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_WORDING)]


class Template(BaseModel):
    """One question, in several wordings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    wordings: list[Text] = Field(min_length=1, max_length=MOST_WORDINGS)
    instruction: str = ""
    """Models get it after the question."""

    @model_validator(mode="before")
    @classmethod
    def _from_wordings_alone(cls, given: Any) -> Any:
        table = given if isinstance(given, dict) else {"wordings": given}
        return table | {"wordings": [table["wordings"]]} if isinstance(table.get("wordings"), str) else table


Templates = Mapping[Asked, Template]


def read_wordings(path: str | Path | None = None) -> dict[Asked, Template]:
    """Our templates, with each one that the TOML file at `path` has in place of ours."""
    return _read(OURS) | (_read(Path(path)) if path else {})


def fill(wording: str, name: str) -> str:
    """The question about the object that is called `name`."""
    article = "an" if name[0].lower() in "aeiou" else "a"
    return _PLACEHOLDER.sub(lambda match: f"{article} {name}" if match[1] == "an_object" else name, wording)


def _read(path: Path) -> dict[Asked, Template]:
    templates: dict[Any, Template] = {}
    for key, content in read_toml(path, limit_mb=1).items():
        asked = pick(f"question in {path}", key, ASKED)
        try:
            templates[asked] = Template.model_validate(content)
        except ValidationError as error:
            raise OcdError(f"{path}, {key}: {first_problem(error)}. Give a list of wordings.") from None
        _check(path, asked, templates[asked])
    if not templates:
        raise OcdError(f'{path} holds no question. Add one, such as presence = ["Is there {{an_object}}?"].')
    return templates


def _check(path: Path, asked: str, template: Template) -> None:
    for wording in template.wordings:
        used, where = _PLACEHOLDER.findall(wording), f"{path}: {wording!r}"
        if template.wordings.count(wording) > 1:
            raise OcdError(f"{where} stands twice. Keep one.")
        if asked != "presence" and used:
            raise OcdError(f"{where} would give the object away. Take out {{{used[0]}}}.")
        if asked == "presence" and not (used and set(used) <= set(_PLACEHOLDERS)):
            raise OcdError(
                f"{where} must name the object. Write {{an_object}} or {{object}}, and no other placeholder."
            )
