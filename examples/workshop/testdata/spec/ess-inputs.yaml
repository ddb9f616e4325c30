format: ess-inputs/2
specification: [system.yaml]
scenarios: [scenarios/cancelled.yaml]
