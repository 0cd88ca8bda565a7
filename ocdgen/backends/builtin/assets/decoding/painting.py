"""A file's looks as the kit's materials. A material is one finish throughout, so patches are cut where that changes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin.assets.decoding.cutting import cut, quartered
from ocdgen.backends.builtin.assets.decoding.images import Images, LaidTexture, sampled, straddling
from ocdgen.backends.builtin.assets.decoding.shading import double_skinned, is_closed, volume, welded_part, with_normals
from ocdgen.backends.builtin.kit import Material, Part, Texture, rgb
from ocdgen.own.mesh_files.looks import Amount, Paint
from ocdgen.own.mesh_files.patches import Patch, joined
from ocdgen.own.mesh_files.source import MeshSource
from ocdgen.scene import Array, vector
from ocdgen.seeding import stream
from ocdgen.srgb import from_linear, to_linear

BARE_COLOR = "#d2cec6"
"""For a surface with no colour of any kind. It stands out from the grey of `no-context`."""
UNSEEN_BELOW, GLASS_BELOW = 0.03, 0.7
"""The opacities between which a blended surface is glass."""
KEPT_TEXTURE_PX = 2048
_HALF = 0.5
_FAINTEST_GLOW, _BRIGHTEST_GLOW = 0.15, 4.0
_FROSTED_FROM, _SMOOTHEST = 0.3, 0.02
_EVEN_WITHIN = 0.05
"""The standard deviation below which a map is as good as its mean."""
_SAMPLES = 2000
_MOST_PIECES = 60_000
"""The triangles that one cut may add to a patch."""


class Painter:
    def __init__(self, source: MeshSource, step: float, texture_px: int = KEPT_TEXTURE_PX) -> None:
        """Cuts follow a texture in steps of length `step`."""
        self._caveats, self._images, self._step = source.caveats, Images(source, texture_px), step
        self._textures: dict[tuple[int, bool], tuple[LaidTexture, Texture]] = {}

    def parts(self, patch: Patch) -> Iterator[Part]:
        look = patch.look
        veil, solid = self._by_opacity(with_normals(patch))
        solid, clear = self._divided(solid, look.transmission, _HALF)
        solid, glowing = self._by_glow(solid)
        plain, metal = self._divided(solid, look.metal, _HALF)
        if len(veil):
            yield self._veil(veil)
        if len(clear):
            if self._mean(clear, look.roughness) > _FROSTED_FROM:
                self._caveats.add("its frosted glass is drawn clear")
            yield self._glass(clear, replace(look.base, color=look.base.color or (1, 1, 1)))
        if len(glowing) and look.glow:
            yield self._opaque(glowing, look.glow, emission=min(look.glow_strength, _BRIGHTEST_GLOW))
        if len(plain):
            yield self._opaque(plain, look.base, emission=self._faint_glow(plain))
        if len(metal):
            yield self._opaque(metal, look.metal_paint or look.base, metallic=True)

    def opacities(self, patch: Patch) -> Array:
        """At points spread evenly over a patch."""
        return self._spread(patch, patch.look.opacity or Amount(1.0), alpha=bool(patch.look.opacity))

    def brightness(self, patch: Patch) -> float:
        """Of its base colour, from 0 to 1, on average."""
        return self._mean(patch, _brightness(patch.look.base))

    def _by_opacity(self, patch: Patch) -> tuple[Patch, Patch]:
        """What is see-through, and what is solid. The rest is not there."""
        look, nothing = patch.look, patch[:0]
        if look.opacity is None:
            return nothing, patch
        if look.cutoff is not None:
            return nothing, self._divided(patch, look.opacity, look.cutoff, alpha=True)[1]
        seen = (values := self.opacities(patch))[values >= UNSEEN_BELOW]
        if len(seen) and np.median(seen) >= GLASS_BELOW:
            if np.median(seen) < 1 - _EVEN_WITHIN:
                self._caveats.add(f"surfaces that are over {GLASS_BELOW:.0%} opaque are drawn wholly so")
            # Soft edges become sharp ones, while a wide pane within a frame stays glass.
            if (seen < _HALF).mean() < _HALF / 2:
                return nothing, self._divided(patch, look.opacity, _HALF, alpha=True)[1]
        there = self._divided(patch, look.opacity, UNSEEN_BELOW, alpha=True)[1]
        return self._divided(there, look.opacity, GLASS_BELOW, alpha=True)

    def _by_glow(self, patch: Patch) -> tuple[Patch, Patch]:
        """Where the base colour shows, and where the glow does."""
        glow = patch.look.glow
        if glow is None or not len(patch):
            return patch, patch[:0]
        amount = _brightness(glow, float(from_linear(min(patch.look.glow_strength, 1))))
        if amount.texture:
            return self._divided(patch, amount, _FAINTEST_GLOW)
        return (patch[:0], patch) if amount.factor > _HALF * self.brightness(patch) else (patch, patch[:0])

    def _faint_glow(self, patch: Patch) -> float:
        glow = patch.look.glow
        if glow is None or glow.texture:
            return 0.0
        glowing, base = to_linear([_brightness(glow).factor, max(self.brightness(patch), _FAINTEST_GLOW)])
        return float(glowing * patch.look.glow_strength / base)

    def _divided(self, patch: Patch, amount: Amount, level: float, alpha: bool = False) -> tuple[Patch, Patch]:
        """Where an amount, times the vertices' alpha if asked, is below a level, and where it is not."""
        if not len(patch):
            return patch, patch
        heights = np.full((len(patch), 3), amount.offset + amount.factor)
        if amount.texture and amount.factor:
            laid = self._images.laid(amount.texture, patch)
            values = amount.offset + amount.factor * laid.channel(amount.channel)
            patch = self._refined(patch, laid, values >= level)
            heights = sampled(values, laid.texels(patch))
        if alpha and "color" in patch.corners:
            heights = heights * patch.corners["color"][..., 3]
        below = heights < level
        if below.all() or not below.any():
            return (patch, patch[:0]) if below.all() else (patch[:0], patch)
        return cut(patch, heights - level)

    def _refined(self, patch: Patch, laid: LaidTexture, inside: np.ndarray) -> Patch:
        """With smaller triangles along the edge of `inside`."""
        settled, added = [], 0
        while inside.any() and not inside.all():
            texels = laid.texels(patch)
            in_texels, in_space = (np.ptp(corners, axis=1).max(axis=1) for corners in (texels, patch.positions))
            chosen = straddling(inside, texels) & (in_texels > 1) & (in_space > self._step)
            added += 3 * int(chosen.sum())
            if not chosen.any() or added > _MOST_PIECES:
                break
            settled.append(patch[~chosen])
            patch = quartered(patch[chosen])
        return joined([*settled, patch])

    def _spread(self, patch: Patch, amount: Amount, alpha: bool = False) -> Array:
        alpha = alpha and "color" in patch.corners
        if not (amount.texture or alpha):
            return np.array([amount.offset + amount.factor])
        rng, areas = stream("spread"), np.linalg.norm(patch.area_normals(), axis=1)
        chosen = patch[rng.choice(len(patch), _SAMPLES, p=areas / areas.sum())]
        weights, values = rng.dirichlet((1, 1, 1), (_SAMPLES, 1)), np.ones((_SAMPLES, 1))
        if amount.texture:
            laid = self._images.laid(amount.texture, patch)
            values = sampled(laid.channel(amount.channel), weights @ laid.texels(chosen))
        values = amount.offset + amount.factor * values
        return (values * (weights @ chosen.corners["color"])[..., 3] if alpha else values).ravel()

    def _mean(self, patch: Patch, amount: Amount) -> float:
        return float(self._spread(patch, amount).mean())

    def _opaque(self, patch: Patch, paint: Paint, metallic: bool = False, emission: float = 0.0) -> Part:
        roughness = self._spread(patch, patch.look.roughness)
        if roughness.std() > _EVEN_WITHIN:
            self._caveats.add("its roughness maps are drawn as their averages")
        tinted = "color" in patch.corners
        color = paint.color or ("#ffffff" if paint.texture or tinted else BARE_COLOR)
        finish = float(np.clip(np.nan_to_num(roughness.mean()), _SMOOTHEST, 1))
        return self._part(patch, paint, Material(color, finish, metallic, emission=emission), tinted)

    def _veil(self, patch: Patch) -> Part:
        """Glass that lets through what the blended surface would."""
        base, opacity = patch.look.base, float(self.opacities(patch).mean())
        color = rgb(base.color or "#ffffff")
        if base.texture:
            color = color * [self._mean(patch, Amount(1, base.texture, one)) for one in ("red", "green", "blue")]
            self._caveats.add("its see-through textures are drawn as glass of one tint")
        return self._glass(patch, Paint(vector(from_linear(1 - opacity * (1 - to_linear(color))))))

    def _glass(self, patch: Patch, paint: Paint) -> Part:
        color = to_linear(rgb(paint.color or "#ffffff"))
        if patch.look.thin or not is_closed(patch):
            patch, color = double_skinned(patch), np.sqrt(color)
        elif volume([patch]) < 0:
            patch = patch.flipped()
        material = Material(vector(from_linear(color)), 0.0, glass=True)
        return self._part(patch, paint, material, "color" in patch.corners)

    def _part(self, patch: Patch, paint: Paint, material: Material, tinted: bool) -> Part:
        if paint.texture is None:
            return welded_part(patch, material, None, tinted)
        laid, opacity = self._images.laid(paint.texture, patch), patch.look.opacity
        holed = opacity is not None and opacity.texture == paint.texture
        if (key := (id(laid.pixels), holed)) not in self._textures:
            colors, solid = laid.pixels[..., :3].copy(), laid.pixels[..., 3] >= 255 * UNSEEN_BELOW
            if holed and solid.any() and not solid.all():
                # The colour under a hole is often black, and would bleed into its edge.
                colors[~solid] = colors[solid].mean(axis=0)
            self._textures[key] = laid, Texture(colors)
        return welded_part(patch, replace(material, texture=self._textures[key][1]), laid.uv(patch), tinted)


def _brightness(paint: Paint, times: float = 1.0) -> Amount:
    return Amount(max(paint.color or (1.0,)) * times, paint.texture)
