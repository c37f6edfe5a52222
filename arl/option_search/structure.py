"""What the agent knows of a world's structure, all of it found in the data.

The goal's G entries make up J *objects*. A *kind* of option is a set of objects that change
together; there are K. The *body* is the B entries that the agent moves in every option, and its
*frame* is the F of those whose values are fixed while it works on an object, such as the place
of a gripper.
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array


class OptionStructure(struct.PyTreeNode):
    goal_entries: Array  # [G] indices into an observation
    body_entries: Array  # [B] likewise
    centre: Array  # [D]
    unit: Array  # [D] a goal entry's tolerance, and any other's deviation
    noise: Array  # [D] the deviation of the sensor's noise
    spread: Array  # [G] the deviation of a scene's entries
    levels: Array  # [G, L] a discrete entry's values; points over the range of any other
    is_discrete: Array  # [G]

    objects: Array  # [J, G] which entries each has
    slots: Array  # [G, W] an entry's position within its object, one-hot
    usual_kind: Array  # [J] the kind that changes it most often

    kinds: Array  # [K, G] which entries each changes
    lengths: Array  # [K] its usual number of steps
    places: Array  # [K, P, G] typical places at which it ends

    frame: Array  # [F] indices into the body
    contact_slopes: Array  # [K, G, F]
    contact_offsets: Array  # [K, F]
    is_carried: Array  # [G] whether the frame follows the entry
    angles: Array  # [K, 2, 2] the (x, y) entries of the body's angle and the object's, or -1

    def scene(self, observations: Array | np.ndarray) -> Array:
        """[..., D] -> [..., G]"""
        return ((observations - self.centre) / self.unit)[..., self.goal_entries]

    def body(self, observations: Array) -> Array:
        """[..., D] -> [..., B]"""
        return ((observations - self.centre) / self.unit)[..., self.body_entries]

    def contact(self, scene: Array, kind: Array) -> Array:
        """[F] Where the frame is while an option of this kind moves its objects through `scene`."""
        return scene @ self.contact_slopes[kind] + self.contact_offsets[kind]

    def contacts(self, scene: Array) -> Array:
        """[J, F] Where each object is, in the frame's coordinates."""
        return jax.vmap(self.contact, (None, 0))(scene, self.usual_kind)

    def relative_angle(self, observation: Array, kind: Array, harmonics: int) -> Array:
        """[2 × harmonics] The angle between body and object, and its multiples."""
        x, y = jnp.where(self.angles[kind] >= 0, observation[self.angles[kind]], 0).T
        multiples = jnp.cumprod(jnp.full(harmonics, (x[0] + 1j * y[0]) * (x[1] - 1j * y[1])))
        return jnp.append(multiples.real, multiples.imag)

    def distances(self, scenes: Array | np.ndarray, others: Array | np.ndarray) -> Array:
        """[..., J] Each object's. Within 1 it is at its goal."""
        return ((scenes - others) ** 2 @ self.objects.T) ** 0.5


def at_three_scales(gap: Array) -> Array:
    """[..., F] -> [..., 3F] A gap at three scales, since its last part decides a grasp."""
    return jnp.concatenate([gap, jnp.tanh(4 * gap), jnp.tanh(12 * gap)], axis=-1)
