"""The learned model of options: what follows one, and how likely it is to work in a scene."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.planning.config import OptionModelConfig
from arl.planning.discovery import Experience
from arl.planning.repertoire import Repertoire, magnified

_FREE_ABOVE = 0.5  # an error of the effect, in tolerances
_EFFECT_GAIN = 10.0  # tables need larger steps than networks, and share their optimiser
_SMALLEST_ERROR = 0.02
_HELD_OUT_EVERY = 4  # options
_COUPLING_COST = 0.05
_SEEN_WEIGHT = 10.0
_IMAGINED = 3  # for each option that was seen
_JITTER = 0.05
_PAIR_SIZE = 8


class Effects(nn.Module):
    """(scene [G], kind) -> the scene after it, and the mean error of each entry of that.

    An entry's new value is any function of its old one, plus a linear one of the option's other
    entries. A few examples of a kind thus predict it in all combinations of its entries.
    """

    @nn.compact
    def __call__(self, known: Repertoire, scene: Array, kind: Array) -> tuple[Array, Array]:
        def table(name: str, *shape: int) -> Array:
            whole = self.param(name, nn.initializers.zeros, (*known.kinds.shape, *shape))
            return _EFFECT_GAIN * whole[kind]

        own, size = known.kinds[kind], len(scene)
        steps = table("steps", known.levels.shape[1])
        others = scene * (own & ~known.is_discrete) / known.spread
        change = jnp.sum(_interpolation(known, scene) * steps, axis=-1)
        change += table("couplings", size) @ others
        error = _SMALLEST_ERROR + jnp.exp(table("errors"))
        return scene + own * change * known.spread, own * error


def _interpolation(known: Repertoire, scene: Array) -> Array:
    """[G, L] The weight of each level in an entry's value."""
    levels = known.levels
    gaps = jnp.abs(jnp.clip(scene, levels.min(axis=1), levels.max(axis=1))[:, None] - levels)
    between = nn.relu(1 - gaps / (jnp.abs(levels[:, 1:2] - levels[:, :1]) + 1e-6))
    nearest = nn.one_hot(gaps.argmin(axis=1), levels.shape[1])
    return jnp.where(known.is_discrete[:, None], nearest, between)


def is_free(errors: Array) -> Array:
    """Whether the agent chooses where the option ends, since the scene does not tell."""
    return errors.max(axis=-1) > _FREE_ABOVE


class Conditions(nn.Module):
    """(scene [G], kind, target [G]) -> the log of the chance that the option can be taken.

    Each object is asked on its own. Any may forbid the option, as a lock does or a cube on top,
    and at least one must allow it, as a cube beneath the target does.
    """

    config: OptionModelConfig

    @nn.compact
    def __call__(self, known: Repertoire, scene: Array, kind: Array, target: Array) -> Array:
        count, own = len(known.objects), known.kinds[kind]
        start, end = known.contact(scene, kind), known.contact(target, kind)
        places = jax.vmap(known.contact, (None, 0))(scene, known.usual_kind)
        shown = ~known.is_carried / known.spread
        # Of the option's own entries only a chosen target is shown to all objects. Otherwise a
        # rare combination of lights would look like a forbidden one.
        chosen = (target != scene) * shown
        option = [start, end, (chosen * target) @ known.slots]
        option.append(magnified((chosen * (target - scene)) @ known.slots))
        pairs = self.param("pairs", nn.initializers.zeros, (len(known.kinds), count, _PAIR_SIZE))
        hidden = jnp.column_stack(
            [
                jnp.tile(jnp.concatenate(option), (count, 1)),
                places,
                _nearness(places - start),
                _nearness(places - end),
                (known.objects * shown * scene) @ known.slots,
                known.objects @ own,
                pairs[kind],
            ]
        )
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.config.width)(hidden))
        tolerates, allows = 3 + nn.Dense(2)(hidden).T
        return nn.log_sigmoid(tolerates).sum() + nn.log_sigmoid(allows.max())


def _nearness(gaps: Array) -> Array:
    return jnp.concatenate([jnp.tanh(2 * gaps), jnp.exp(-((4 * gaps) ** 2))], axis=-1)


def model_losses(
    config: OptionModelConfig, params: dict, data: Experience, key: Array
) -> dict[str, Array]:
    known = data.repertoire
    draw_key, jitter_key = jax.random.split(key)
    seen, *others = jax.random.randint(draw_key, (1 + _IMAGINED, config.batch), 0, len(data.kinds))
    kinds = data.kinds[seen]
    own, after = known.kinds[kinds], known.scene(data.observations[data.last[seen]])
    # [1 + imagined, batch, G] The scene in which each option was taken, and scenes of others.
    scenes = known.scene(data.observations[data.first[jnp.stack([seen, *others])]])

    predicted, errors = jax.vmap(Effects().apply, (None, None, 0, 0))(
        {"params": params["effects"]}, known, scenes[0], kinds
    )
    misses, errors = jnp.abs(predicted - after), jnp.where(own, errors, 1)
    # The error is fitted to the median miss, so that a few accidents do not count, and on options
    # that the effects never learn from, so that a rare kind is not trusted for being memorised.
    misjudged = jnp.abs(jnp.log(errors / (jax.lax.stop_gradient(misses) + _SMALLEST_ERROR)))
    fit = jnp.where((seen % _HELD_OUT_EVERY == 0)[:, None], misjudged, misses)
    couplings = _EFFECT_GAIN * jnp.abs(params["effects"]["couplings"][kinds]).sum(axis=-1)

    # In other scenes, each option is imagined with the same end, with the same change, and with
    # an end where its objects merely were at some time, as a goal may ask.
    targets = jnp.stack([after, after, scenes[2] + after - scenes[0], scenes[1]])
    jitter = _JITTER * ~known.is_discrete * jax.random.normal(jitter_key, (2, *scenes.shape))
    scenes += jitter[0]
    targets = jnp.where(own & is_free(errors * own)[:, None], targets + jitter[1], scenes)
    judge = jax.vmap(Conditions(config).apply, (None, None, 0, 0, 0))
    log_chances = jax.vmap(judge, (None, None, 0, None, 0))(
        {"params": params["conditions"]}, known, scenes, kinds, targets
    )
    # Most imagined options are possible too. With seen ones weighing far more, the chance falls
    # only where the data has none.
    refusals = jnp.log(1e-4 - jnp.expm1(log_chances[1:]))
    return {
        "loss/effects": jnp.mean(fit + _COUPLING_COST * couplings, where=own),
        "loss/conditions": -_SEEN_WEIGHT * log_chances[0].mean() - refusals.mean(),
    }
