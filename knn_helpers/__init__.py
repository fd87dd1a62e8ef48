"""k-nearest neighbours and condensed nearest neighbour, exact and in numpy."""

from .condensing import condensedata, remove_outliers
from .datasets import Split, load_letters, load_mnist, mnist_to_csv
from .distortion import classify_images, rerank
from .experiments import Experiment, run_experiments, subsample, timed
from .files.tables import Table, read_table
from .images import blur, deskew, unit_length
from .metric import column_scales, learn_metric
from .prototypes import Prototypes, kmeans_prototypes, move_prototypes, reduce_prototypes
from .scores import (
    accuracy,
    confused_pairs,
    confusion_matrix,
    error_curve,
    error_interval,
    paired_test,
)
from .search import nearest_neighbors, nearest_others
from .study import stratified_split
from .voting import leave_one_out, testknn, vote

__all__ = [
    "Experiment",
    "Prototypes",
    "Split",
    "Table",
    "accuracy",
    "blur",
    "classify_images",
    "column_scales",
    "condensedata",
    "confused_pairs",
    "confusion_matrix",
    "deskew",
    "error_curve",
    "error_interval",
    "kmeans_prototypes",
    "learn_metric",
    "leave_one_out",
    "load_letters",
    "load_mnist",
    "mnist_to_csv",
    "move_prototypes",
    "nearest_neighbors",
    "nearest_others",
    "paired_test",
    "read_table",
    "reduce_prototypes",
    "remove_outliers",
    "rerank",
    "run_experiments",
    "stratified_split",
    "subsample",
    "testknn",
    "timed",
    "unit_length",
    "vote",
]
