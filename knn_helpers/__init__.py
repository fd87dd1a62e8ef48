"""k-nearest neighbours and condensed nearest neighbour, exact and in numpy."""

from .condensing import condensedata, remove_outliers
from .datasets import Split, load_letters, load_mnist, mnist_to_csv
from .experiments import Experiment, run_experiments, subsample, timed
from .files.tables import Table, read_table
from .scores import accuracy, confusion_matrix, error_curve, error_interval, paired_test
from .search import nearest_neighbors, nearest_others
from .voting import leave_one_out, testknn, vote

__all__ = [
    "Experiment",
    "Split",
    "Table",
    "read_table",
    "mnist_to_csv",
    "accuracy",
    "condensedata",
    "confusion_matrix",
    "error_curve",
    "error_interval",
    "leave_one_out",
    "load_letters",
    "load_mnist",
    "nearest_neighbors",
    "nearest_others",
    "paired_test",
    "remove_outliers",
    "run_experiments",
    "subsample",
    "testknn",
    "timed",
    "vote",
]
