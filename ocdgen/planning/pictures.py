"""From a shot to a picture and its row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.interface import Frame, Quality, Rejected, require
from ocdgen.config import Config
from ocdgen.measures import MIN_SILHOUETTE_IOU, Appearance, measure, overlap
from ocdgen.planning.checks import check_appearance, check_frame
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, by_condition
from ocdgen.planning.shots import Draft, Shot
from ocdgen.records import CameraRecord, Row, file_fields
from ocdgen.scene import WORLD_VERSION, Scene, Vector, vector


@dataclass(frozen=True, eq=False)
class Picture:
    condition: Condition
    shot: Shot
    frame: Frame
    row: Row


@dataclass(frozen=True, eq=False)
class Darkroom:
    """Draws the pictures of one set. Each method takes those drawn `before`, of which `normal` is the first."""

    draft: Draft
    config: Config
    quality: Quality
    set_id: str
    split: str
    home: str | None
    pair_id: str | None

    def picture(self, condition: Condition, shot: Shot, before: Sequence[Picture]) -> Picture:
        """For a shot whose picture has already passed its checks."""
        frame = condition.draw(shot, self.config, self.quality, before[0].frame if before else None)
        return Picture(
            condition, shot, frame, self._row(condition, shot, frame, measure(frame.image, frame.mask), before)
        )

    def checked_picture(self, condition: Condition, shot: Shot, before: Sequence[Picture]) -> Picture:
        """Raises `Rejected` unless the picture shows what was asked, and keeps its condition's invariants."""
        config, backend = self.config, self.draft.backend.record
        condition.confirm(shot, config)
        frame = condition.draw(shot, config, self.quality, before[0].frame if before else None)
        check_frame(shot, frame, config, backend)
        if before and condition.same_silhouette:
            require(overlap(frame.mask, before[0].frame.mask) >= MIN_SILHOUETTE_IOU, "silhouette differs")
        appearance = measure(frame.image, frame.mask)
        check_appearance(shot, appearance, config, backend)
        picture = Picture(condition, shot, frame, self._row(condition, shot, frame, appearance, before))
        require(appearance.contrast >= config.min_contrast or not picture.row.has_target, "too faint")
        for fault in condition.invariants(self._evidence(picture), by_condition(map(self._evidence, before))):
            raise Rejected(fault)
        return picture

    def _evidence(self, picture: Picture) -> Evidence:
        return Evidence(picture.row, picture.frame.image, picture.frame.mask, self.config, self.draft.backend.record)

    def _row(
        self, condition: Condition, shot: Shot, frame: Frame, appearance: Appearance, before: Sequence[Picture]
    ) -> Row:
        room, camera, target = shot.stage.room, shot.camera, self.draft.target
        return Row(
            **file_fields(f"{self.set_id}-{condition.variant}" if self.split == "test" else self.set_id),
            set_id=self.set_id,
            split=self.split,
            condition=condition.name,
            class_name=target.class_name,
            instance=target.instance,
            apartment=room.apartment,
            room=room.kind,
            room_unusual=room.kind in self.draft.object_class.unusual_rooms,
            support=shot.support,
            bbox=appearance.bbox,
            width=frame.image.shape[1],
            height=frame.image.shape[0],
            size_dva=appearance.size_dva,
            base_size_dva=before[0].row.size_dva if before else appearance.size_dva,
            luminance=appearance.luminance,
            contrast=appearance.contrast,
            lift_m=round(frame.lift_m, 3),
            scale=round(frame.scale, 3),
            visible_fraction=round(frame.visible_fraction, 4),
            target_center=_rounded(frame.center),
            yaw_deg=round(shot.placement.yaw_deg, 4),
            camera=CameraRecord(
                position=_rounded(camera.position), look_at=_rounded(camera.look_at), fov_y_deg=camera.fov_y_deg
            ),
            methods=frame.methods,
            home=self.home,
            pair_id=self.pair_id,
            target_source=target.source,
            transparent=target.transparent,
            objects=frame.objects,
            scene=Scene(
                world_version=WORLD_VERSION,
                apartment=room.apartment,
                room=room.name,
                class_name=target.class_name,
                instance=target.instance,
                taken_out=(target.class_name, *self.draft.without),
                placement=shot.placement,
                camera=camera,
                edit=self.draft.edit_of(shot.stage),
            ),
        )


def _rounded(point: Vector) -> Vector:
    return vector(np.round(point, 6))
