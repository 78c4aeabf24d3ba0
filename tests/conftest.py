from hypothesis import HealthCheck, settings

# The corpus is the input of tests: our own pytest plugin must not take its files for tests.
collect_ignore_glob = ["*.schur"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
