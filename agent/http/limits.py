"""The limit on a request's size. The commands read it too, so this imports nothing."""

MOST_BODY_BYTES = 16 * 2**20  # on every route but those of decisions, which take less
