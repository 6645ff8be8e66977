"""`load` reads an agent file and checks it. `build` has a backend make an SDK's own agent of it."""
