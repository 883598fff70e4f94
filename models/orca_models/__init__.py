"""Networks in torch, and how they are trained."""

import os

# By default torch's threads spin while they wait for each other. On a busy machine that multiplies
# the processor time of training. The setting is read once, when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
