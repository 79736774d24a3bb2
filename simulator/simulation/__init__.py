"""Many runs of a policy in process, with no agent."""
