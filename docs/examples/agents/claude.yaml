name: support
backend: claude
model: claude-sonnet-4-5
instructions: Help the customer. Judge their tone first, and never decide on a refund yourself.
tools:
  - {type: function, name: find_order, function: "tools.py:find_order"}
  - type: skill
    name: sentiment-analyzer
    description: Judge the tone of a message
    instructions: Answer positive, neutral or negative.
  - type: skill
    name: refund-policy
    path: skills/refund-policy
    allowed_tools: [find_order]
claude:
  setting_sources: []
