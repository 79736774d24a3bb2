"""Problems and logs in which the best arm depends on the context."""
