"""The regret of ranked lists, and how well the exposure is learned."""
