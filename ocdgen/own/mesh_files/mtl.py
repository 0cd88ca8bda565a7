"""An OBJ's material files, with the usual additions for physically based materials."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ocdgen.files import decode_text
from ocdgen.own.mesh_files.looks import Amount, Channel, Look, Paint, TextureMap, Wrap
from ocdgen.own.mesh_files.source import Location, MeshSource, folder_of
from ocdgen.scene import Vector, vector

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_MAP_OPTION = re.compile(rf"-(\w+)((?:\s+(?:{_NUMBER}|on|off)(?=\s))+|\s+\w(?=\s))\s+")
_MATTE, _DEFAULT_SHININESS, _FAINTEST_SHINE = 0.9, 30, 0.05
_MIRROR_MODELS, _DIMMEST_MIRROR = (3, 5), 0.7
"""The `illum` models with ray-traced reflection, and the `Ks` from which that outshines the colour."""
_REFRACTING_MODELS = (6, 7)
_CHANNELS: dict[str, Channel] = {"r": "red", "g": "green", "b": "blue", "m": "alpha", "l": "brightest"}
_UNDRAWN = {
    "bump and normal maps": ("bump", "map_bump", "norm", "map_kn"),
    "displacement maps": ("disp", "map_disp"),
    "decals": ("decal",),
    "reflection maps": ("refl", "map_refl"),
    "specular maps": ("map_ks", "map_ns"),
    "sheen maps": ("map_ps",),
    "occlusion and packed ORM maps": ("map_ao", "map_orm", "map_rma"),
    "map_Tr maps": ("map_tr",),
}
_UNDRAWN_UNLESS_ZERO = {"ps": "sheen", "pc": "clearcoat", "aniso": "anisotropy"}


@dataclass
class _MaterialEntry:
    folder: Location
    said: dict[str, str] = field(default_factory=dict)
    """Its lines, by their first word in lower case."""

    def numbers(self, word: str) -> list[float]:
        return _numbers(self.said.get(word, ""))

    def number(self, word: str, default: float) -> float:
        return max(self.numbers(word)[:3], default=default)

    def color(self, word: str) -> Vector | None:
        return vector(np.clip((self.numbers(word) * 3)[:3], 0, 1)) if self.numbers(word) else None


class MaterialLibrary:
    """The materials of the files that an OBJ's `mtllib` lines name."""

    def __init__(self, source: MeshSource, written: Sequence[str]) -> None:
        self._source, self._whole = source, True
        self._entries: dict[str, _MaterialEntry] = {}
        for path in self._files(written):
            entry = _MaterialEntry(folder_of(path))
            for line in decode_text(source.read(path)).replace("\t", " ").split("\n"):
                word, _, rest = line.strip().partition(" ")
                if word.lower() == "newmtl":
                    entry = self._entries[rest.strip()] = _MaterialEntry(folder_of(path))
                elif rest:
                    entry.said[word.lower()] = rest.strip()

    def look(self, name: str) -> Look:
        if name in self._entries:
            return self._look(self._entries[name])
        if self._whole and name not in ("None", "(null)"):  # Blender's names for no material.
            self._source.caveats.add(f"the material {name!r} is not defined, so it is drawn grey")
        return Look()

    def implied_look(self) -> Look:
        """For an OBJ with no `usemtl`."""
        if len(self._entries) > 1:
            self._source.caveats.add("no face names any of its materials, so it is drawn grey")
        return self.look(*self._entries) if len(self._entries) == 1 else Look()

    def _files(self, written: Sequence[str]) -> Iterator[Location]:
        """Each line is one file whose name may hold spaces, or else several."""
        for whole in (line.strip('"') for line in written):
            for name in [whole] if self._source.find(whole) else re.split(r"(?i)(?<=\.mtl)\s+", whole):
                if found := self._source.find(name):
                    yield found
                else:
                    self._whole = False
                    self._source.caveats.add(f"the material file {name!r} is missing, so its surfaces are drawn grey")

    def _look(self, entry: _MaterialEntry) -> Look:
        undrawn = [what for what, words in _UNDRAWN.items() if entry.said.keys() & words]
        self._source.caveats |= {f"its {what} are not drawn" for what in undrawn}
        self._source.caveats |= {
            f"its {what} is not drawn" for word, what in _UNDRAWN_UNLESS_ZERO.items() if entry.number(word, 0)
        }
        if re.match("(?i)spectral|xyz", entry.said.get("kd", "")):
            self._source.caveats.add("its spectral or XYZ colours are not read")
            del entry.said["kd"]
        base, glow, model = self._paint(entry, "kd"), self._paint(entry, "ke"), entry.number("illum", 2)
        shines = entry.number("ks", 1) > _FAINTEST_SHINE and model >= 2
        roughness = (2 / (max(entry.number("ns", _DEFAULT_SHININESS), 0) + 2)) ** 0.25 if shines else _MATTE
        mirror = model in _MIRROR_MODELS and entry.number("ks", 0) >= _DIMMEST_MIRROR and "pm" not in entry.said
        black = not base.texture and entry.number("kd", 1) < _FAINTEST_SHINE
        filter_color = entry.color("tf") if model in _REFRACTING_MODELS else None
        return Look(
            Paint(filter_color) if filter_color and any(filter_color) else base,
            self._amount(entry, "pr", min(roughness, _MATTE)),
            self._amount(entry, "pm", float(mirror)),
            metal_paint=Paint(entry.color("ks")) if mirror and black else None,
            glow=glow if glow.texture or entry.number("ke", 0) > 0 else None,
            glow_strength=max(entry.number("ke", 1), 1),
            opacity=self._opacity(entry, base),
            transmission=Amount(float(bool(filter_color and any(filter_color)))),
        )

    def _opacity(self, entry: _MaterialEntry, base: Paint) -> Amount:
        """Exporters disagree on which end is clear, so a wholly invisible material is taken as opaque."""
        factor = entry.number("d", 1 - entry.number("tr", 0)) or 1
        if "map_d" in entry.said:
            return Amount(factor, self._texture(entry, "map_d"), _channel(entry.said["map_d"], "mask"))
        return Amount(factor, base.texture, "alpha")

    def _paint(self, entry: _MaterialEntry, word: str) -> Paint:
        """A texture stands in for the colour, as in Blender: exporters often leave that black or grey."""
        texture = self._texture(entry, f"map_{word}")
        return Paint(texture=texture) if texture else Paint(entry.color(word))

    def _amount(self, entry: _MaterialEntry, word: str, default: float) -> Amount:
        if texture := self._texture(entry, f"map_{word}"):
            return Amount(1.0, texture, _channel(entry.said[f"map_{word}"], "brightest"))
        return Amount(entry.number(word, default))

    def _texture(self, entry: _MaterialEntry, word: str) -> TextureMap | None:
        name, options = _map_statement(entry.said.get(word, ""))
        if not name or (self._source.forgiving and not self._source.find(name, entry.folder)):
            return None
        if _numbers(options.get("mm", "0 1")) != [0, 1] or any(_numbers(options.get("t", ""))):
            self._source.caveats.add("the texture options -mm and -t are not applied")
        scale, offset = [*_numbers(options.get("s", "1")), 1], [*_numbers(options.get("o", "0")), 0]
        wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        transform = ((scale[0], 0, offset[0]), (0, scale[1], offset[1]))
        return TextureMap(self._source.image(name, entry.folder), transform=transform, wrap=(wrap, wrap))


def _map_statement(text: str) -> tuple[str, dict[str, str]]:
    """A texture's file name, and the options written before it."""
    options = {}
    while option := _MAP_OPTION.match(text):
        options[option[1]], text = option[2].strip(), text[option.end() :]
    return text.strip('"'), options


def _channel(statement: str, default: Channel) -> Channel:
    return _CHANNELS.get(_map_statement(statement)[1].get("imfchan", ""), default)


def _numbers(text: str) -> list[float]:
    """Some exporters write their locale's decimal comma."""
    return [float(number) for number in re.findall(_NUMBER, text.partition("#")[0].lower().replace(",", "."))]
