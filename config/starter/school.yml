# yaml-language-server: $schema=https://raw.githubusercontent.com/school-core/loop/v1/config/school.schema.json
# All of this is optional. With ANTHROPIC_API_KEY or OPENAI_API_KEY there is a cheap and a strong student, and judges.
# It is read from the default branch, so a change counts once it is merged.

limits:
  usd_per_attempt: 3
  usd_per_day: 30

# %(detected)s
# verify:
#   test: %(test)s

# Your own models and students:
# models:
#   small: {api: openai, name: gpt-6-luna}
# students:
#   ada: {agent: mini-swe-agent, model: small}
