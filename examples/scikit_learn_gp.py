"""scikit-learn's `GaussianProcessRegressor` behind two of `schur.testing`'s interfaces.

Its `alpha` is the noise itself, a scalar or a vector, so there is no jitter to declare.

    schur test examples/scikit_learn_gp.py:from_kernel_matrices gp --noise vector
    schur test examples/scikit_learn_gp.py:linear_kernel random-effects --noise vector
"""

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import GenericKernelMixin, Kernel


class FunctionKernel(GenericKernelMixin, Kernel):
    """A kernel without hyperparameters, given as a function of two arrays of inputs."""

    def __init__(self, function):
        self.function = function

    def __call__(self, X, Y=None, eval_gradient=False):
        return self.function(X, X if Y is None else Y)

    def diag(self, X):
        return self(X).diagonal()

    def is_stationary(self):
        return False


def predict(kernel, train, y, noise, test):
    model = GaussianProcessRegressor(FunctionKernel(kernel), alpha=noise, optimizer=None)
    return model.fit(train, y).predict(test, return_cov=True)


def from_kernel_matrices(K_xx, K_sx, K_ss, y, noise):
    """The inputs are row numbers of the joint kernel matrix."""
    joint = np.block([[K_xx, K_sx.T], [K_sx, K_ss]])
    train, test = np.split(np.arange(len(joint)), [len(y)])
    return predict(lambda a, b: joint[np.ix_(a, b)], train, y, noise, test)


def linear_kernel(y, Z, G, R):
    """Bayesian linear regression as a GP: the weights are its values at the unit vectors."""
    return predict(lambda a, b: a @ G @ b.T, Z, y, R, np.eye(len(G)))
