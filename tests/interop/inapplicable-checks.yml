# Checks that a server with only its own tools cannot take part in. The suite fails if one of them passes.
server:
  # These list prompts or resources.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  # These call tools that only the suite's own reference server has.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - server-stateless:sep-2575-server-rejects-undeclared-capability
