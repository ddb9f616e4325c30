format: ess/27
system: names
version: v1
domain: names.core
entities:
  - {name: names.core.Name, identity: {name: name, type: String}, lifecycle: {initial: Held, states: [Held]}}
events: [{name: names.core.Claimed, fields: [{name: name, type: String}]}]
errors: [{name: names.core.Taken}]
commands:
  - name: names.core.Claim
    input: [{name: name, type: String}]
    outcomes:
      - {name: taken, existing_instance: true, error: names.core.Taken}
      - name: claimed
        creates: names.core.Name
        instance: name
        emits: [names.core.Claimed]
        payload: {names.core.Claimed: {name: input.name}}
