"""Similarity of frozen embeddings, with and without a context, for odd-one-out judgments.

After "Context Sensitivity Improves Human-Machine Visual Alignment" (arXiv 2604.13883).
docs/context-similarity.md gives the equations and says which of them are reconstructed.
"""

import json
import os
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import safetensors
import safetensors.torch
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from ocd_models.weights import digest_tensors, to_json

__all__ = [
    "ContextInsensitiveSimilarity",
    "ContextSensitiveSimilarity",
    "FrozenSimilarity",
    "SimilarityModel",
    "TripletBatch",
    "load_model",
]

FORMAT_VERSION = 1
METADATA_KEY = "ocd_similarity"
NO_CHOICE = -1
TIE_TOLERANCE = 1e-6
CONTEXT_WEIGHT_STD = 1e-3


class TripletBatch(NamedTuple):
    """Triplets in g groups of up to w, each group with one context. Stimuli are rows of a table of vectors.

    contexts: (g,) rows. triplets: (g, w, 3) rows. odd: (g, w) the chosen position, or −1 for padding.
    """

    contexts: Tensor
    triplets: Tensor
    odd: Tensor


class SimilarityModel(nn.Module):
    """What the three models share. Questions take a backbone's vectors as arrays, and return arrays."""

    kind: ClassVar[str]
    input_scale: Tensor

    def __init__(self, dimensions: int, temperature: float = 1.0) -> None:
        super().__init__()
        if not temperature > 0:
            raise ValueError(f"The temperature must be above 0, not {temperature}.")
        self.dimensions = dimensions
        self.temperature = temperature
        self.register_buffer("input_scale", torch.tensor(1.0))

    def embed(self, vectors: Tensor) -> Tensor:
        """Unit vectors z (..., d) from the backbone's vectors (..., d)."""
        return functional.normalize(vectors, dim=-1)

    def context_matrices(self, contexts: Tensor) -> Tensor | None:
        """B (..., r, d) for embedded contexts (..., d); None where context plays no part."""
        return None

    def transform_penalty(self) -> Tensor:
        """How far the shared transform is from a multiple of the identity."""
        return self.input_scale.new_zeros(())

    def forward(self, vectors: Tensor, batch: TripletBatch) -> Tensor:
        """Pair similarities (g, w, 3) from the table `vectors` (n, d). Entry k is the pair without item k."""
        return self._score(vectors, batch)[0]

    def loss(self, vectors: Tensor, batch: TripletBatch, *, transform_penalty: float, context_penalty: float) -> Tensor:
        """The mean negative log-likelihood of the choices, plus the two weighted regularisers."""
        similarities, distortions = self._score(vectors, batch)
        logits = similarities.flatten(0, 1) / self.temperature
        surprise = functional.cross_entropy(logits, batch.odd.flatten(), ignore_index=NO_CHOICE)
        sizes = (batch.odd != NO_CHOICE).sum(dim=1)
        distortion = (distortions * sizes).sum() / sizes.sum()
        return surprise + transform_penalty * self.transform_penalty() + context_penalty * distortion

    @torch.no_grad()
    def project(self, vectors: ArrayLike, context: ArrayLike | None = None) -> np.ndarray:
        """`vectors` (..., d) as `context` (..., d) shows them: points whose dot products are similarities."""
        return self._project(self._tensor(vectors), context).cpu().numpy()

    def similarity(self, first: ArrayLike, second: ArrayLike, context: ArrayLike | None = None) -> np.ndarray:
        """How alike `first` and `second` are, given `context`. Each is (..., d), and they broadcast."""
        return (self.project(first, context) * self.project(second, context)).sum(axis=-1)

    @torch.no_grad()
    def odd_one_out(self, triplets: ArrayLike, context: ArrayLike | None = None) -> np.ndarray:
        """The probability (..., 3) that each of `triplets` (..., 3, d) is odd, given `context` (..., d)."""
        items = self._tensor(triplets)
        if items.shape[-2:-1] != (3,):
            raise ValueError(f"Triplets must have the shape (..., 3, d), not {tuple(items.shape)}.")
        points = self._project(items, None if context is None else self._tensor(context).unsqueeze(-2))
        return (_pair_similarities(points) / self.temperature).softmax(dim=-1).cpu().numpy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file that `load_model` reads, whole or not at all."""
        path = Path(path)
        description = {"format_version": FORMAT_VERSION, "kind": self.kind, "arguments": self._arguments()}
        description["digest"] = digest_tensors(self.state_dict())
        partial = path.with_name(f".{path.name}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(safetensors.torch.save(self.state_dict(), {METADATA_KEY: to_json(description)}))
        partial.replace(path)

    def _arguments(self) -> dict[str, float]:
        return {"dimensions": self.dimensions, "temperature": self.temperature}

    def _score(self, vectors: Tensor, batch: TripletBatch) -> tuple[Tensor, Tensor]:
        """Pair similarities (g, w, 3) and each group's kernel distortion (g,).

        Each distinct stimulus is transformed once, and each distinct context's matrix is made once.
        """
        groups = len(batch.contexts)
        rows, slots = torch.cat([batch.contexts, batch.triplets.flatten()]).unique(return_inverse=True)
        embedded = self.embed(vectors.index_select(0, rows))
        points = embedded.index_select(0, slots[groups:]).view(groups, -1, self.dimensions)
        contexts, context_of_group = slots[:groups].unique(return_inverse=True)
        matrices = self.context_matrices(embedded.index_select(0, contexts))
        distortions = embedded.new_zeros(groups)
        if matrices is not None:
            points = points @ matrices.index_select(0, context_of_group).mT
            distortions = kernel_distortion(matrices).index_select(0, context_of_group)
        return _pair_similarities(points.unflatten(1, (-1, 3))), distortions

    def _project(self, vectors: Tensor, context: ArrayLike | None) -> Tensor:
        return self.embed(vectors)

    def _tensor(self, vectors: ArrayLike) -> Tensor:
        if not isinstance(vectors, Tensor):
            vectors = torch.from_numpy(np.array(vectors, dtype=np.float32))
        if vectors.shape[-1:] != (self.dimensions,):
            raise ValueError(
                f"This model takes vectors of {self.dimensions} numbers, not the shape "
                f"{tuple(vectors.shape)}. Use the backbone that it was trained on."
            )
        if not vectors.isfinite().all():
            raise ValueError("A vector holds NaN or infinity.")
        return vectors.to(self.input_scale)


class FrozenSimilarity(SimilarityModel):
    """The baseline: the cosine of the backbone's vectors. Nothing is learned."""

    kind = "baseline"


class ContextInsensitiveSimilarity(SimilarityModel):
    """The cosine after one learned affine map, which starts as the identity."""

    kind = "context-insensitive"

    def __init__(self, dimensions: int, temperature: float = 1.0) -> None:
        super().__init__(dimensions, temperature)
        self.weight = nn.Parameter(torch.eye(dimensions))
        self.bias = nn.Parameter(torch.zeros(dimensions))

    @torch.no_grad()
    def initialise(self, vectors: Tensor) -> None:
        """Suit the starting point to the training stimuli (n, d).

        The bias is held in units of their mean length, so that one learning rate serves every backbone.
        """
        self.input_scale.copy_(vectors.norm(dim=-1).mean())

    def embed(self, vectors: Tensor) -> Tensor:
        return super().embed(functional.linear(vectors / self.input_scale, self.weight, self.bias))

    def transform_penalty(self) -> Tensor:
        """‖W − aI‖², where a is the mean of W's diagonal."""
        diagonal = self.weight.diagonal()
        return (self.weight - diagonal.mean() * torch.diag(torch.ones_like(diagonal))).square().sum()


class ContextSensitiveSimilarity(ContextInsensitiveSimilarity):
    """s(i, j | c) = (B_c z_i) · (B_c z_j), where one linear layer maps the context to B_c (rank × d)."""

    kind = "context-sensitive"

    def __init__(self, dimensions: int, rank: int, temperature: float = 1.0, *, seed: int = 0) -> None:
        super().__init__(dimensions, temperature)
        if not 0 < rank < dimensions:
            raise ValueError(f"The rank must be from 1 to {dimensions - 1}, not {rank}.")
        self.rank = rank
        generator = torch.Generator().manual_seed(int(seed))
        noise = torch.randn(rank * dimensions, dimensions, generator=generator)
        self.context_weight = nn.Parameter(noise * CONTEXT_WEIGHT_STD)
        self.context_bias = nn.Parameter(nn.init.orthogonal_(torch.empty(rank, dimensions), generator=generator))

    @torch.no_grad()
    def initialise(self, vectors: Tensor) -> None:
        """Also start B at the stimuli's leading directions, which keep their cosines best at rank r."""
        super().initialise(vectors)
        embedded = self.embed(vectors)
        directions = torch.linalg.eigh((embedded.T @ embedded).cpu()).eigenvectors
        self.context_bias.copy_(directions[:, -self.rank :].T)

    def context_matrices(self, contexts: Tensor) -> Tensor:
        change = functional.linear(contexts, self.context_weight)
        return self.context_bias + change.unflatten(-1, (self.rank, self.dimensions))

    def _project(self, vectors: Tensor, context: ArrayLike | None) -> Tensor:
        if context is None:
            raise ValueError("A context-sensitive model needs a context.")
        matrices = self.context_matrices(self.embed(self._tensor(context)))
        return torch.einsum("...rd,...d->...r", matrices, self.embed(vectors))

    def _arguments(self) -> dict[str, float]:
        return {**super()._arguments(), "rank": self.rank}


def load_model(path: str | os.PathLike[str]) -> SimilarityModel:
    """The model that `SimilarityModel.save` wrote, on the CPU. Raises ValueError for any other file."""
    kinds = (FrozenSimilarity, ContextInsensitiveSimilarity, ContextSensitiveSimilarity)
    try:
        with safetensors.safe_open(os.fspath(path), framework="pt") as file:
            description = json.loads((file.metadata() or {})[METADATA_KEY])
        if description["format_version"] != FORMAT_VERSION:
            raise ValueError(f"{path} has format version {description['format_version']}. Upgrade ocdgen.")
        model = {kind.kind: kind for kind in kinds}[description["kind"]](**description["arguments"])
        model.load_state_dict(safetensors.torch.load_file(path))
        if description.get("digest") not in (None, digest_tensors(model.state_dict())):
            raise ValueError(f"{path} is damaged: its weights are not those that were saved.")
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged or is not a saved similarity model.") from error
    return model.eval()


def kernel_distortion(matrices: Tensor) -> Tensor:
    """‖BᵀB − I‖² less its constant d − r, for B (..., r, d). That equals ‖BBᵀ − I‖², which is only r × r."""
    identity = torch.eye(matrices.shape[-2], device=matrices.device, dtype=matrices.dtype)
    return (matrices @ matrices.mT - identity).square().sum(dim=(-2, -1))


def choose(scores: Tensor) -> Tensor:
    """The position of the highest of `scores` (..., 3), or −1 where the top two tie to rounding error."""
    top = scores.topk(2, dim=-1)
    clear = top.values[..., 0] - top.values[..., 1] > TIE_TOLERANCE * scores.abs().amax(dim=-1)
    return torch.where(clear, top.indices[..., 0], NO_CHOICE)


def _pair_similarities(points: Tensor) -> Tensor:
    first, second, third = points.unbind(dim=-2)
    pairs = ((second, third), (first, third), (first, second))
    return torch.stack([(one * other).sum(dim=-1) for one, other in pairs], dim=-1)
