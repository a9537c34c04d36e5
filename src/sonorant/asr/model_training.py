"""Trains a system, and joins its recogniser to its front end as a model."""

from dataclasses import replace

from sonorant.asr.model import Model
from sonorant.asr.recordings import require_most
from sonorant.asr.training_features import too_short, training_features, training_front_end
from sonorant.data.corpus import Faults
from sonorant.data.training import TrainingData
from sonorant.interfaces.availability import require_packages
from sonorant.interfaces.systems import (
    System,
    TunedRecogniser,
)
from sonorant.options import plugin_name
from sonorant.runtime.workspace import Workspace


def train_model(system: System, data: TrainingData, workspace: Workspace) -> tuple[Model, Faults]:
    """Return the trained model, and the reason for each utterance that training had to skip."""
    require_packages(system)
    front_end = training_front_end(data, system.features, workspace)
    train, held_out = (
        training_features(data, system.features, workspace, part)
        for part in (data.train, data.held_out)
    )
    model = Model(plugin_name(system), front_end, system.train(data, workspace))
    faults = train.faults | held_out.faults
    if isinstance(model.recogniser, TunedRecogniser):
        faults |= too_short(train.batches, model.recogniser)
        model = replace(model, held_out=model.recogniser.held_out)
    require_most([utterance.id for utterance in data.train.utterances], faults)
    return model, faults
