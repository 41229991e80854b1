"""Where torch trains, and in which precision."""

from dataclasses import dataclass

import torch

from harness import UsageError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    @classmethod
    def choose(cls, device: str, *, autocast: bool) -> "Hardware":
        """`autocast` asks for bfloat16, which is granted only where the hardware computes in it."""
        if device != "cpu" and torch.cuda.is_available():
            return cls(
                torch.device("cuda"), autocast and torch.cuda.is_bf16_supported(including_emulation=False)
            )
        if device == "cuda":
            raise UsageError("CUDA cannot be used: torch is built without it, or finds no GPU.")
        if device == "auto" and torch.backends.mps.is_available():
            return cls(torch.device("mps"), False)
        return cls(torch.device("cpu"), autocast and bool(torch.cpu.get_capabilities().get("avx512_bf16")))

    def autocast(self) -> torch.autocast:
        """For gradient steps only. Predictions are in float32, as those of an exported model are."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def __str__(self) -> str:
        return f"{self.device.type}, {'bfloat16 autocast' if self.bfloat16 else 'float32'}"
