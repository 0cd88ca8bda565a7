"""What a browser may send to the server."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_ANSWER_CHARACTERS = 60
MAX_LINK_PARAMETERS = 20
PREVIEW_PREFIX = "preview"
PARTICIPANT_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$"

Duration = Annotated[float, Field(ge=0, le=1e10)]
Extent = Annotated[float, Field(ge=1e-3, le=1e5)]
Share = Annotated[float, Field(ge=0, le=1)]
LinkText = Annotated[str, Field(max_length=256)]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Join(Message):
    """Sent once the participant has consented."""

    participant: str = Field(pattern=PARTICIPANT_PATTERN)
    link: dict[LinkText, LinkText] = Field({}, max_length=MAX_LINK_PARAMETERS)
    """The parameters of the link that the participant followed."""
    scripted: bool = True
    """Only the page, in a browser that no automation drives, sends false."""
    consent_sha256: str | None = None
    """Of the consent form that the browser showed."""

    @property
    def dry_run(self) -> bool:
        return self.scripted or self.participant.lower().startswith(PREVIEW_PREFIX)


class Showing(Message):
    """Sent before a picture appears. A request that is repeated has the same `key`, and counts once."""

    position: int = Field(ge=0)
    key: str = Field(pattern=r"^[0-9a-f]{16}$")


class TrialAnswer(Message):
    """One trial: the text as typed, and what the browser measured. Pixels are CSS pixels."""

    position: int = Field(ge=0)
    answer: str = Field(min_length=1, max_length=MAX_ANSWER_CHARACTERS, pattern=r"^[^\x00-\x1f\x7f]+$")
    point: tuple[Share, Share] | None = None
    """Where the picture was clicked, as shares of its width and height."""
    response_ms: Duration
    fixation_ms: Duration | None = None
    box_ms: Duration | None = None
    exposure_ms: Duration | None = None
    frame_ms: Duration | None = None
    pixels_per_degree: Extent
    viewing_distance_cm: Extent
    image_width_px: Extent
    device_pixel_ratio: Extent = 1
    showings: int = Field(1, ge=1, le=10_000)
    """How often the picture was shown. The server counts this."""
    interrupted: bool = False
    """The page was hidden during the presentation."""
