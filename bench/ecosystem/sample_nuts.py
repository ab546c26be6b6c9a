"""NumPyro: NUTS on a logistic regression with an intercept for each group. Prints the weights' posterior means."""

import jax
import numpy as np
import numpyro
from numpyro import distributions, infer

ROWS, FEATURES, GROUPS = 1000, 8, 20

random = np.random.default_rng(0)
features = random.standard_normal((ROWS, FEATURES), np.float32)
groups = random.integers(GROUPS, size=ROWS)
labels = random.logistic(size=ROWS) < features @ np.linspace(1, 2, FEATURES) + random.standard_normal(GROUPS)[groups]


def model() -> None:
    weights = numpyro.sample("weights", distributions.Normal(0, 2).expand([FEATURES]))
    spread = numpyro.sample("spread", distributions.HalfCauchy(1))
    intercepts = numpyro.sample("intercepts", distributions.Normal().expand([GROUPS]))
    logits = features @ weights + spread * intercepts[groups]
    numpyro.sample("labels", distributions.Bernoulli(logits=logits), obs=labels)


sampler = infer.MCMC(infer.NUTS(model), num_warmup=1000, num_samples=4000, progress_bar=False)
sampler.run(jax.random.key(0))
print(*sampler.get_samples()["weights"].mean(0))
