# Prices are US dollars per million tokens, as models.dev listed them for January 2027: the
# standard tier, a short prompt and the shortest-lived cache. A price that is left out is unknown.
vendors:
  - {name: anthropic, title: Anthropic, base_url: "https://api.anthropic.com"}
  - {name: openai, title: OpenAI, base_url: "https://api.openai.com/v1"}
  - {name: google, title: Google, base_url: "https://generativelanguage.googleapis.com"}
  - {name: eurouter, title: EUrouter, base_url: "https://api.eurouter.ai/api/v1"}
  - {name: tensorx, title: TensorX, base_url: "https://api.tensorx.ai/v1"}

models:
  - vendor: anthropic
    model: claude-fable-5-1
    efforts: [low, medium, high, xhigh, max]
    default_effort: high
    prices: {input: 10, output: 50, cache_read: 0.25, cache_write: 12.5}
  - vendor: anthropic
    model: claude-fable-5-2
    efforts: [low, medium, high, xhigh, max]
    prices: {input: 8, output: 40, cache_read: 0.2, cache_write: 10}
  - vendor: anthropic
    model: claude-haiku-4-5
    prices: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}
  - vendor: anthropic
    model: claude-haiku-5-5
    efforts: [low, medium, high, xhigh, max]
    default_effort: medium
    prices: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125}
  - vendor: anthropic
    model: claude-opus-4-1
    deprecated: true
    prices: {input: 15, output: 75, cache_read: 1.5, cache_write: 18.75}
  - vendor: anthropic
    model: claude-opus-5-5
    efforts: [low, medium, high, xhigh, max]
    default_effort: medium
    prices: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}
  - vendor: anthropic
    model: claude-sonnet-5-5
    efforts: [low, medium, high, xhigh, max]
    default_effort: high
    prices: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  - vendor: openai
    model: gpt-5
    efforts: [minimal, low, medium, high]
    deprecated: true
    prices: {input: 1.25, output: 10, cache_read: 0.125}
  - vendor: openai
    model: gpt-6.1-terra
    efforts: [none, low, medium, high, xhigh, max]
    prices: {input: 1, output: 5, cache_read: 0.05, cache_write: 1.25}
  - vendor: openai
    model: gpt-6.2-astra
    efforts: [low, medium, high, xhigh, max]
    prices: {input: 8, output: 40, cache_read: 0.4, cache_write: 10}
  - vendor: openai
    model: gpt-6.2-sol
    efforts: [low, medium, high, xhigh, max]
    prices: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  - vendor: google
    model: gemini-2.0-flash
    deprecated: true
    prices: {input: 0.1, output: 0.4, cache_read: 0.025}
  - vendor: google
    model: gemini-3.8-flash
    efforts: [low, medium, high]
    default_effort: medium
    prices: {input: 1.5, output: 7.5, cache_read: 0.15}
  - vendor: google
    model: gemini-4-argon
    efforts: [low, medium, high]
    default_effort: medium
    prices: {input: 4, output: 20, cache_read: 0.2}
  - vendor: eurouter
    model: claude-sonnet-5-5
    efforts: [low, medium, high, xhigh, max]
    prices: {input: 2.2, output: 11, cache_read: 0.11, cache_write: 2.75}
  - vendor: eurouter
    model: glm-5.3
    efforts: [low, high, max]
    prices: {input: 0.5, output: 2, cache_read: 0.15}
  - vendor: tensorx
    model: z-ai/glm-5.3
    efforts: [low, high, max]
    default_effort: max
    prices: {input: 1.75, output: 4.5, cache_read: 0.44}
