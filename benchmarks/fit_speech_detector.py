"""Trains the network that tells speech from music and noise, and writes it into the package.

    python benchmarks/fit_speech_detector.py --music MUSIC

`music.py` says how to fill MUSIC, and `scenes.py` mixes the examples. It needs torch, and takes a
few minutes on one core.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

import scenes
from sonorant import registry
from sonorant_systems import speech_network
from sonorant_systems.speech_network import DILATIONS, STRIDE

SCENES, UPDATES, BATCH, WIDTH = 6000, 4000, 32, 48
FRAMES = 100 * scenes.SECONDS - 2 * STRIDE
FRONT_ENDS = [
    *[("mfcc", {})] * 12,
    *[("kaldi-mfcc", {})] * 2,
    ("plp", {}),
    ("kaldi-plp", {}),
    ("mfcc", {"cepstra": 8}),
    ("htk", {"targetkind": "MFCC_0"}),
    ("htk", {"targetkind": "MFCC"}),
    ("fbank", {"bands": 16}),
]


def examples(material, count, seed):
    """Return the (count, T, 13) frames and (count, T) labels of random scenes."""
    extractors = [registry.create("features", name, **options) for name, options in FRONT_ENDS]
    frames = np.zeros((count, FRAMES, speech_network.CEPSTRA), np.float32)
    labels, random = np.zeros((count, FRAMES), bool), np.random.default_rng(seed)
    for n in range(count):
        samples, rate, is_speech = scenes.scene(material, random)
        cepstra = extractors[n % len(extractors)].extract(samples, rate).frames
        frames[n, :, : cepstra.shape[1]] = cepstra[:FRAMES, : frames.shape[2]]
        labels[n] = is_speech[1 : FRAMES + 1]
    return frames, labels


class Network(nn.Module):
    """What `speech_network.log_odds` computes, for a batch of steps."""

    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4 * STRIDE * speech_network.CEPSTRA, WIDTH)
        self.hidden = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.last = nn.Linear(WIDTH, 1)

    def forward(self, steps):
        hidden = self.first(steps).relu()
        for layer, lag in zip(self.hidden, DILATIONS, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, lag, lag))
            around = torch.cat([padded[:, : -2 * lag], hidden, padded[:, 2 * lag :]], dim=2)
            hidden = hidden + layer(around).relu()
        return self.last(hidden)[..., 0]

    def arrays(self):
        weights = {
            "first": self.first.weight.T,
            "first_bias": self.first.bias,
            "hidden": torch.stack([each.weight.T.reshape(3, WIDTH, WIDTH) for each in self.hidden]),
            "hidden_bias": torch.stack([each.bias for each in self.hidden]),
            "last": self.last.weight[0],
            "last_bias": self.last.bias,
        }
        return {name: tensor.detach().half().numpy() for name, tensor in weights.items()}


def minibatches(frames, labels, random):
    """Yield steps and labels, of spans from one second to a whole scene, as a stream meets them."""
    steps = np.empty((len(frames), FRAMES // STRIDE, Network().first.in_features), np.float16)
    for n, each in enumerate(frames):
        steps[n] = speech_network.steps(speech_network.inputs(each))
    steps = torch.from_numpy(steps)
    targets = torch.from_numpy(labels.reshape(len(labels), -1, STRIDE).mean(axis=2)).float()
    while True:
        length = random.choice([25, 50, 100, 100, 150, steps.shape[1]])
        start = random.integers(steps.shape[1] - length + 1)
        chosen = random.integers(len(steps), size=BATCH * 100 // length)
        yield steps[chosen, start : start + length].float(), targets[chosen, start : start + length]


def trained(frames, labels, updates):
    torch.manual_seed(0)
    network, batches = Network(), minibatches(frames, labels, np.random.default_rng(0))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, updates, pct_start=0.1)
    losses = []
    for update, (steps, targets) in zip(range(1, updates + 1), batches, strict=False):
        loss = nn.functional.binary_cross_entropy_with_logits(network(steps), targets)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if update % 1000 == 0:
            print(f"update {update}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    return network


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--music", type=Path, required=True)
    torch.set_num_threads(1)
    training, _ = scenes.materials(options.parse_args().music)
    network = trained(*examples(training, SCENES, seed=0), UPDATES)
    np.savez(speech_network.WEIGHTS, **network.arrays())


if __name__ == "__main__":
    main()
