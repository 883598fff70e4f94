"""Times OpenSoundscape's ResNet18 `predict` alone, and prints its multiple of real time.

It runs in an environment of its own, which `detect.py --rival PYTHON` names:

    python -m venv rival && rival/bin/pip install opensoundscape
"""

import sys
import time

import soundfile
from opensoundscape import CNN
from opensoundscape.ml.cnn_architectures import resnet18

path = sys.argv[1]
network = resnet18(num_classes=1, weights=None, num_channels=1)
model = CNN(network, ["killer_whale"], sample_duration=2.0, sample_rate=24_000)
seconds = []
for batch_size in (1, 32):
    began = time.perf_counter()
    model.predict([path], batch_size=batch_size)
    seconds.append(time.perf_counter() - began)
print(soundfile.info(path).duration / min(seconds))
