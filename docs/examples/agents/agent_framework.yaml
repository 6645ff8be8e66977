name: support
backend: agent_framework
model: gpt-5-mini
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
