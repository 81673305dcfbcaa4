"""The settings that change what the analysis concludes."""

from dataclasses import dataclass, field
from pathlib import Path

from tf_lint.analysis.limits import Limits


@dataclass(frozen=True)
class AnalysisOptions:
    graph_decorators: tuple[str, ...] = ()
    """Dotted names of wrappers that act as `tf.function` and whose source is out of sight."""
    keras_version: int = 3
    """What `keras` and `tf.keras` mean, unless the code itself says otherwise."""
    roots: tuple[Path, ...] = ()
    """Project folders in which absolute imports are looked up last; each one's `src/` counts too."""
    limits: Limits = field(default_factory=Limits)
