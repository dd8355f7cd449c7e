"""The formula grammar, `expression.lark`."""
