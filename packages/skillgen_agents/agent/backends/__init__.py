"""One adapter for each SDK, with `build(plan, functions, model)` and `ask(agent, prompt)`."""
