"""Looking after a study while it runs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ocd_benchmarks.study.exports import write_participants
from ocd_benchmarks.study.format import DATABASE, Study, open_study
from ocd_benchmarks.study.marking import judge_finishers, stored_sessions
from ocd_benchmarks.study.store import Participant, Store
from ocdgen.errors import OcdError

PARTICIPANTS_FILE = "participants.csv"


def study_status(folder: str | Path) -> list[str]:
    """Sentences on who has finished. Also refreshes the study's private `participants.csv`."""
    study = open_study(folder)
    if (study.folder / DATABASE).exists():
        with closing(Store(study)) as store:
            judge_finishers(study, store)
    everyone = export_participants(study)
    people = [person for person in everyone if not person.dry_run]
    finished = [person for person in people if person.finished_at is not None]
    usable = [person for person in finished if person.usable]
    return [
        f"Finished: {len(finished)}. Not finished: {len(people) - len(finished)}. "
        f"Previews and scripts: {len(everyone) - len(people)}.",
        f"Finished with usable answers: {len(usable)}. Per list: {per_list(study, usable)}.",
        f"Participant IDs (keep them private): {study.folder / PARTICIPANTS_FILE}",
    ]


def release_participant(folder: str | Path, participant: str) -> None:
    """Let someone who lost their browser's session open their link anew, and go on where they stopped."""
    with closing(Store(open_study(folder))) as store:
        if not store.release(participant.strip()):
            raise OcdError(f"Nobody has joined {folder} as {participant!r}. 'benchmarks study status' lists the IDs.")


def export_participants(study: Study) -> list[Participant]:
    everyone = [participant for participant, _ in stored_sessions(study)]
    write_participants(study.folder / PARTICIPANTS_FILE, everyone)
    return everyone


def per_list(study: Study, people: Sequence[Participant]) -> str:
    """The range of participants on a list, as in "0 to 1, over 18 lists"."""
    taken = Counter(person.list_number for person in people)
    counts = [taken[number] for number in range(len(study.plan.lists))]
    spread = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])
    return f"{spread}, over {len(counts)} lists"
