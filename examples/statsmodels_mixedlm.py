"""statsmodels' `MixedLM` predictions of random effects, at given parameters and for one group.

Its noise is one positive variance, `scale`. It documents no way to state zero noise.

    schur test examples/statsmodels_mixedlm.py:mixedlm random-effects \\
        --noise scalar --skip zero-noise
"""

import numpy as np
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMResults


def at_parameters(model, beta, G, R):
    """The results object that `fit` would return, had it found these parameters."""
    results = MixedLMResults(model, np.zeros(model.k_params), None)
    results.fe_params, results.cov_re, results.vcomp, results.scale = beta, G, np.zeros(0), R
    results.k_fe, results.k_re = model.k_fe, model.k_re
    return results


def mixedlm(y, X, beta, Z, G, R):
    results = at_parameters(MixedLM(y, X, groups=np.zeros(len(y)), exog_re=Z), beta, G, R)
    return results.random_effects[0], results.random_effects_cov[0]
