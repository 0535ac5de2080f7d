"""What `check` finds. Each rule is declared with `@rule`, on the function that applies it."""
