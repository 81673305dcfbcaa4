from .layers import GraphNet

__all__ = ["GraphNet"]
