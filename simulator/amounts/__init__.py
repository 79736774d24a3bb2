"""What is particular to rewards that are amounts, such as money or scores."""
