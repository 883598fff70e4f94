"""The scale on which contours are traced. Every contour model uses the same one."""

import numpy as np

VOICES = "pulse rate", "second voice"
STEP_S = 0.04
LOWEST_HZ = 105.0
RATE_STEP = 0.03  # from one rate to the next, as a natural logarithm
RATES_HZ = LOWEST_HZ * np.exp(RATE_STEP * np.arange(152))
