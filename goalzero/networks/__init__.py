"""The networks. Each takes one example, and no parameter's shape depends on N, T or K."""
