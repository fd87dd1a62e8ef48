"""Settings for the unit tests and for the kernels that nbval starts."""

import os

from hypothesis import settings

os.environ["TQDM_DISABLE"] = "1"  # a bar shows on slow machines only, so it cannot be stored

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
