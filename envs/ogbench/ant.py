"""The ant's expert: a trot in any direction, as a function of the observation and a heading.

All four legs share one controller. It is linear in what a leg senses, with gains that vary with
the phase of the trot. That phase is read from the ankles, so the expert needs no clock.
Horizontal vectors are complex numbers here, so that a rotation is a product.
"""

import json
from pathlib import Path

import numpy as np

from envs.support.files import write_atomically
from envs.support.validation import InputError, Json

SHIPPED_WEIGHTS = Path(__file__).with_name("ant_expert.json")
WEIGHTS_FORMAT = 1
ACTION_NOISE = 0.2  # OGBench adds this much Gaussian noise to the ant's actions in its data.

# The three axes of the weights. A leg's last two inputs differ between its joints.
JOINTS = ("hip", "ankle")
INPUTS = (
    *("heading", "velocity", "tilt", "tilt rate", "angle", "angle rate"),
    *("yaw or height", "yaw rate or one"),
)
PHASES = ("one", "cosine", "sine")
WEIGHTS_SHAPE = (len(JOINTS), len(INPUTS), len(PHASES))

_TO_LEG_FRAME = np.exp(-1j * np.radians([[45], [135], [225], [315]]))
_TROT = np.array([1.0, -1.0, 1.0, -1.0])  # Diagonal legs move together.
_JOINT_SIGNS = np.array([[1.0, 1], [1, -1], [1, -1], [1, 1]])  # With these, ankles push down.
_MIDDLE_ANGLES = np.radians([0, 50])
_STANDING_HEIGHT = 0.55
_PHASE_SOFTENING = 0.05  # It keeps the phase smooth at rest, where it is undefined.
_MOTORS = np.array([6, 7, 0, 1, 2, 3, 4, 5])  # An action lists the fourth leg first.


def ant_action(weights: np.ndarray, observation: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """Weights [..., 2, 8, 3], observations [..., 29] and unit headings [..., 2] -> [..., 8]."""
    inputs = _leg_inputs(observation, heading)
    swing = _TROT @ inputs[..., 1, 4:6] / 4  # The ankles' angle and its rate trace a circle.
    phase = swing / np.sqrt((swing**2).sum(axis=-1, keepdims=True) + _PHASE_SOFTENING)
    leg_phases = np.ones((*inputs.shape[:-2], len(PHASES)))
    leg_phases[..., 1:] = _TROT[:, None] * phase[..., None, :]
    torques = np.tanh(np.einsum("...lji,...jip,...lp->...lj", inputs, weights, leg_phases))
    return (_JOINT_SIGNS * torques).reshape(*observation.shape[:-1], -1)[..., _MOTORS]


def _leg_inputs(observation: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """[..., legs, JOINTS, INPUTS], each scaled to about 1.

    A hip gets the part of each vector that lies across its leg, and an ankle the part along it.
    """
    by_leg = (*observation.shape[:-1], len(_TROT), len(JOINTS))
    height, w, x, y, z = observation.T[2:7]
    velocity_x, velocity_y, _, roll_rate, pitch_rate, yaw_rate = observation.T[15:21]
    to_torso = (w - 1j * z) ** 2
    wanted = (heading[..., 0] + 1j * heading[..., 1]) * to_torso
    velocity = (velocity_x + 1j * velocity_y) * to_torso
    tilt = 2j * (x + 1j * y) * (w - 1j * z)
    tilt_rate = 1j * roll_rate - pitch_rate
    vectors = np.array([wanted, velocity / 2, 3 * tilt, tilt_rate / 2]).T
    vectors = _TO_LEG_FRAME * vectors[..., None, :]

    inputs = np.ones((*by_leg, len(INPUTS)))
    inputs[..., 0, :4] = vectors.imag
    inputs[..., 1, :4] = vectors.real
    inputs[..., 4] = 3 * (_JOINT_SIGNS * observation[..., 7:15].reshape(by_leg) - _MIDDLE_ANGLES)
    inputs[..., 5] = _JOINT_SIGNS * observation[..., 21:29].reshape(by_leg) / 3
    inputs[..., 0, 6] = -2 * to_torso.imag[..., None]
    inputs[..., 0, 7] = yaw_rate[..., None] / 2
    inputs[..., 1, 6] = 5 * (height[..., None] - _STANDING_HEIGHT)
    return inputs


def save_weights(path: Path, weights: np.ndarray, training: Json) -> None:
    content = {"format": WEIGHTS_FORMAT, "training": training, "weights": weights.tolist()}
    write_atomically(path, f"{json.dumps(content)}\n".encode())


def load_weights(path: Path = SHIPPED_WEIGHTS) -> np.ndarray:
    content = json.loads(path.read_bytes())
    if content["format"] != WEIGHTS_FORMAT:
        raise InputError(f"{path} is from a later release; upgrade goalzero-arl")
    return np.reshape(content["weights"], WEIGHTS_SHAPE)
