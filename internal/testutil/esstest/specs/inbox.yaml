# Responses, one-time values, fixtures, a digest, selections, the context of a delivery
# and a failure policy for each refusal.
format: ess/30
system: inbox
version: v1
domain: inbox.mail
types:
  - {name: inbox.mail.KeyId, kind: newtype, of: Uuid}
  - {name: inbox.mail.Role, kind: enum, variants: [Agent, Guest]}
  - {name: inbox.mail.Party, kind: struct, fields: [{name: name, type: String}, {name: role, type: inbox.mail.Role}]}
  - {name: inbox.mail.Verifier, kind: newtype, of: String, alphabet: abc-, invariants: [value.count >= 4]}
entities:
  - name: inbox.mail.Key
    identity: &key {name: key_id, type: inbox.mail.KeyId}
    fields: [{name: challenge, type: String}, {name: tenant, type: String}]
    lifecycle: {initial: Issued, states: [Issued, Used], transitions: [{name: use, from: [Issued], to: Used}]}
errors: [{name: inbox.mail.No}, {name: inbox.mail.Down}, {name: inbox.mail.Bounced}]
events:
  - {name: inbox.mail.Issued, fields: [*key, {name: tenant, type: String}]}
  - {name: inbox.mail.Called, fields: [{name: parties, type: List<inbox.mail.Party>}]}
  - {name: inbox.mail.Arrived, fields: [{name: subject, type: String}, {name: sender, type: String}]}
  - {name: inbox.mail.Filed, fields: [{name: account, type: String}, {name: subject, type: String}]}
  - {name: inbox.mail.Notified, fields: [{name: first, type: Optional<String>}, {name: second, type: Optional<String>}]}
  - {name: inbox.mail.Escalated}
commands:
  - name: inbox.mail.Issue
    input: [{name: challenge, type: String}, {name: tenant, type: String}]
    fixture_inputs: {tenant: home-tenant}
    response: [*key, {name: secret, type: String}]
    outcomes:
      - name: issued
        returns: true
        one_time_response: [secret]
        creates: inbox.mail.Key
        instance: key_id
        sets: {challenge: input.challenge, tenant: input.tenant}
        emits: [inbox.mail.Issued]
        payload: {inbox.mail.Issued: {key_id: {response: key_id}, tenant: input.tenant}}
  - name: inbox.mail.Use
    input: [*key, {name: verifier, type: inbox.mail.Verifier}]
    response: [{name: holder, type: inbox.mail.Party}]
    outcomes:
      - {name: mismatch, when_subject: {predicate: challenge != base64url(sha256(ascii(input.verifier)))}, error: inbox.mail.No}
      - {name: used, returns: true, moves: inbox.mail.Key.use, instance: key_id}
      - {name: spent, wrong_state: true, error: inbox.mail.No}
  - name: inbox.mail.Call
    input: [{name: parties, type: List<inbox.mail.Party>}]
    outcomes: [{name: called, emits: [inbox.mail.Called], payload: {inbox.mail.Called: {parties: input.parties}}}]
  - name: inbox.mail.Notify
    input: [{name: first, type: Optional<String>}, {name: second, type: Optional<String>}]
    outcomes:
      - {name: nobody, when: not defined(first), error: inbox.mail.No}
      - {name: notified, emits: [inbox.mail.Notified], payload: {inbox.mail.Notified: {first: input.first, second: input.second}}}
      - {name: down, external: the gateway is down, error: inbox.mail.Down}
      - {name: bounced, external: the gateway refuses it, error: inbox.mail.Bounced}
  - name: inbox.mail.File
    input: [{name: account, type: String}, {name: subject, type: String}]
    outcomes: [{name: filed, emits: [inbox.mail.Filed], payload: {inbox.mail.Filed: {account: input.account, subject: input.subject}}}]
views:
  - {name: inbox.mail.Keys, source: inbox.mail.Key, consistency: read_your_writes, fields: [*key, {name: tenant, type: String}]}
bindings:
  - id: notify-parties
    when: {event: inbox.mail.Called}
    invoke: {command: inbox.mail.Notify}
    selection_inputs: [{name: parties, from: event.parties, as: List<inbox.mail.Party>}]
    selections:
      - {name: agent, first: {in: parties, where: item.role == Agent}}
      - {name: other-agent, first: {in: parties, excluding: [agent], where: item.role == Agent}}
      - {name: guest, first: {in: parties, where: item.role == Guest}}
      - {name: backup, first_present: [other-agent, guest]}
    mapping: {first: {selection: agent, path: [name]}, second: {selection: backup, path: [name]}}
    delivery: at_least_once
    on_failure:
      drop: [nobody]
      retry: {outcomes: [inbox.mail.Down], attempts: 3}
      escalate: {emits: inbox.mail.Escalated, except: [nobody, down]}
  - id: file-mail
    when:
      event: inbox.mail.Arrived
      context_authority: mailboxes
      context_fields: [{name: account, type: String}]
    invoke: {command: inbox.mail.File}
    mapping: {account: context.account, subject: event.subject}
    delivery: at_most_once
    on_failure: drop
