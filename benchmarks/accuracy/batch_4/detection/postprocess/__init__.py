from .boxes import decode, iou
from .suppress import greedy_nms

__all__ = ["decode", "greedy_nms", "iou"]
