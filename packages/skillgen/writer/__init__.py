"""The one way to change a user's disk: make a plan, then give it to `apply.carry_out`.

`skills.plan_skills` and `bundles.plan_bundle` plan generated files, which a manifest tracks.
`edits.plan_edits` plans files that are the user's. All three note the bytes that they saw, and `carry_out`
replaces or deletes no others.
"""
