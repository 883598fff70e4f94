"""Recognising the audio that a model learnt from, so that it is not tested on it."""

import hashlib
import json
from collections.abc import Collection, Iterable

from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.labelled.recording import AnnotatedRecording


def digests(recording: AnnotatedRecording) -> set[str]:
    """What a model stores of a recording: a digest of its group, and one of its sound.

    A group's name may be only a date, and two surveys may give their sites the same name, so the
    site's folder is part of the group's digest. The sound's digest still matches after a move.
    Models store these, so the method must never change.
    """
    folders = recording.path.resolve().parents
    folder = next((folder for folder in folders if folder.name == recording.site), folders[0])
    group = json.dumps([str(folder), recording.site, recording.group])
    with AudioFile(recording.path) as audio:
        return {"g" + hashlib.sha256(group.encode()).hexdigest()[:20], fingerprint(audio)}


def leaked(
    recordings: Iterable[AnnotatedRecording], learnt_from: Collection[str]
) -> list[AnnotatedRecording]:
    """The recordings whose group or sound is among the digests that a model has stored."""
    known = set(learnt_from)
    return [recording for recording in recordings if known and digests(recording) & known]
