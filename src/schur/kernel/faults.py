"""The two ways in which the kernel declines to say `proved`."""


class Rejected(Exception):
    """The certificate is wrong: it misuses a rule, or it proves something other than the goal."""


class Unsupported(Exception):
    """No rule covers the statement, or the certificate leaves one of its goals open."""
