"""Embree's search trees and the kernels that cast rays at them, for `geometry` and `renderer`."""
