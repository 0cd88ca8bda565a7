"""Where and how torch computes. Nothing here outlasts a run, so a notebook can make many, each its own way."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed

from ocdgen.errors import OcdError, pick

T = TypeVar("T")
PRECISIONS = {"no": None, "bf16": torch.bfloat16, "fp16": torch.float16}
WORLD_SIZE_VARIABLES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")
"""Where Accelerate, torchrun and MPI say how many processes they have started."""


def pick_device(name: str | torch.device, *, only_cuda: bool = False) -> torch.device:
    """The device called `name`. `auto` is a GPU if there is one (with `only_cuda`, a CUDA one), else the CPU."""
    name = str(name).lower()
    if name == "auto":
        found = torch.cuda.is_available() if only_cuda else torch.accelerator.is_available()
        return (found and torch.accelerator.current_accelerator()) or torch.device("cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise OcdError(f"The device {name!r} is not available. Give --device cpu, or a GPU such as cuda:0.") from None
    return device


@dataclass(frozen=True)
class Hardware:
    """One process's device and precision, and its place among the processes that a launcher started."""

    device: torch.device
    mixed_precision: str = "no"
    process_index: int = 0
    num_processes: int = 1

    @property
    def is_main_process(self) -> bool:
        return self.process_index == 0

    def autocast(self) -> AbstractContextManager[object]:
        """Forward passes go inside this."""
        dtype = PRECISIONS[self.mixed_precision]
        return torch.autocast(self.device.type, dtype) if dtype else nullcontext()

    def seed(self, seed: int) -> None:
        """Seed the CPU and this device, and no other."""
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            module = torch.get_device_module(self.device)
            module.set_rng_state(torch.Generator(self.device).manual_seed(seed).get_state(), self.device)

    def wait_for_everyone(self) -> None:
        if self.num_processes > 1:
            distributed.barrier()

    def gather(self, own: Sequence[T]) -> list[T]:
        """Every process's items, for every process."""
        parts = [own] * self.num_processes
        if self.num_processes > 1:
            distributed.all_gather_object(parts, own)
        return [item for part in parts for item in part]


def find_hardware(device: str | torch.device = "auto", mixed_precision: str = "no") -> Hardware:
    """The named device or, under a launcher, this process's own, after the processes have joined up."""
    chosen, precision = pick_device(device), pick("mixed precision", mixed_precision, PRECISIONS)
    if chosen.type == "cpu" and precision == "fp16":
        raise OcdError("fp16 needs a GPU. On a CPU, use --mixed-precision bf16.")
    if all(os.environ.get(name, "1") in ("", "1") for name in WORLD_SIZE_VARIABLES):
        return Hardware(chosen, precision)
    from accelerate import PartialState

    try:
        state = PartialState(cpu=chosen.type == "cpu")
    except ValueError as error:
        raise OcdError(f"The processes cannot join up: {' '.join(str(error).split())}") from None
    return Hardware(state.device, precision, state.process_index, state.num_processes)


@contextmanager
def own_torch_state(device: torch.device) -> Iterator[None]:
    """Compute in true float32 and repeatably, whatever the caller has set, and leave torch as it was."""
    gpus = [] if device.type == "cpu" else [device]
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(gpus, device_type=device.type if gpus else "cuda"))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
        stack.enter_context(torch.autocast(device.type, enabled=False))
        if device.type == "cuda":
            # By default cuDNN rounds a convolution's inputs to 10 bits, and sums in an order that varies.
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False))
        try:
            yield
        except torch.OutOfMemoryError:
            raise OcdError("The GPU is out of memory. Lower --batch-size, or give --device cpu.") from None
