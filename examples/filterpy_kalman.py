"""filterpy's `KalmanFilter.update`, with all observations at once and with one at a time.

The state is the hidden vector. Nothing moves, so `predict` is never called.

    schur test examples/filterpy_kalman.py:one_update random-effects
    schur test examples/filterpy_kalman.py:many_updates sequential
"""

import numpy as np
from filterpy.kalman import KalmanFilter


def one_update(y, Z, G, R):
    kalman = KalmanFilter(dim_x=len(G), dim_z=len(y))
    kalman.P, kalman.H, kalman.R = G, Z, R
    kalman.update(y)
    return kalman.x, kalman.P


def many_updates(K, sites, y, noise, mean):
    kalman = KalmanFilter(dim_x=len(K), dim_z=1)
    kalman.x, kalman.P = mean[:, None], K
    for site, value, variance in zip(sites, y, noise, strict=True):
        kalman.update(value, R=variance, H=np.eye(len(K))[[site]])
    return kalman.x, kalman.P
