"""Trains a small network with JAX.

python jax_steps.py DATA
"""

import sys

import jax
import jax.numpy as jnp

import tfshard

Weights = tuple[jax.Array, jax.Array]


def loss_of(weights: Weights, images: jax.Array, classes: jax.Array) -> jax.Array:
    filters, mixing = weights
    found = jax.lax.conv_general_dilated(images, filters, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    scores = jax.nn.log_softmax(found.max(axis=(1, 2)) @ mixing)
    return -jnp.take_along_axis(scores, classes[:, None], axis=1).mean()


@jax.jit
def step(weights: Weights, images: jax.Array, classes: jax.Array) -> tuple[Weights, jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, images, classes)
    return jax.tree.map(lambda weight, gradient: weight - 0.3 * gradient, weights, gradients), loss


def main(data: str) -> None:
    # With drop_last all batches have one shape, so the step is compiled once.
    rank, world = jax.process_index(), jax.process_count()
    loader = tfshard.Loader(data, batch=32, drop_last=True, transform="gray,resize=16,unit", rank=rank, world=world)
    first, second = jax.random.split(jax.random.key(0))
    weights = 0.2 * jax.random.normal(first, (5, 5, 1, 8)), 0.2 * jax.random.normal(second, (8, loader.class_count))
    for _ in range(10):
        for batch in loader:
            weights, loss = step(weights, batch["images"], batch["classes"])
        print(f"loss {loss:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
