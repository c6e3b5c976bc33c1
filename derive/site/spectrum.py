"""See `derive.fitting.spectrum`."""

from derive.fitting.spectrum import spectrum

__all__ = ["spectrum"]
