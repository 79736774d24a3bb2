"""The limit on open files, of which every connection takes one."""

import errno
import logging
import os
import resource

MOST_ON_MACOS = 10_240  # its hard limit is "unlimited", which it refuses as a soft one

logger = logging.getLogger("uvicorn.error")  # whose repeats are thinned out


def raise_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = max(soft, MOST_ON_MACOS) if hard == resource.RLIM_INFINITY else hard
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def report_if_none_left() -> None:
    """At the limit uvloop closes each new connection and tells nobody, so we have to try."""
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        if error.errno == errno.EMFILE:
            logger.error(
                "This worker has reached its limit of %d open files, so new connections are "
                "reset. Raise the hard limit (ulimit -Hn, or LimitNOFILE under systemd).",
                resource.getrlimit(resource.RLIMIT_NOFILE)[0],
            )
        else:
            logger.error("This worker cannot open a file: %s", error)
