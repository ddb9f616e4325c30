# Callers, grants, stored guards, increments, upserts, deletion, related rows,
# retained results and a precondition.
format: ess/30
system: bank
version: v2
domain: bank.core
preconditions:
  - {command: bank.core.PutBranch, as: bank.core.Manager, input: {code: main, region: north}}
types:
  - {name: bank.core.AccountId, kind: newtype, of: Uuid}
  - {name: bank.core.BranchCode, kind: newtype, of: String}
  - {name: bank.core.Holder, kind: newtype, of: String}
  - {name: bank.core.Tier, kind: enum, variants: [Basic, Gold]}
  - {name: bank.core.Amount, kind: newtype, of: Decimal, invariants: [value > 0]}
entities:
  - name: bank.core.Branch
    identity: {name: code, type: bank.core.BranchCode}
    fields: [{name: region, type: String}]
    lifecycle: {initial: Open, states: [Open]}
  - name: bank.core.Account
    identity: {name: account_id, type: bank.core.AccountId}
    fields:
      - {name: holder, type: bank.core.Holder}
      - {name: branch, type: bank.core.BranchCode}
      - {name: region, type: String}
      - {name: tier, type: bank.core.Tier}
      - {name: credits, type: Integer}
      - {name: limit, type: bank.core.Amount}
      - {name: note, type: Optional<String>}
    invariants: [credits >= 0]
    relations: [{name: home, kind: references, target: bank.core.Branch, cardinality: one, via: branch}]
    lifecycle:
      initial: Active
      states: [Active, Frozen]
      transitions:
        - {name: freeze, from: [Active, Frozen], to: Frozen}
        - {name: thaw, from: [Frozen], to: Active}
actors:
  - name: bank.core.Customer
    attributes: [{name: holder, type: bank.core.Holder}]
    may: [bank.core.Open, bank.core.Earn, bank.core.Spend, bank.core.Close, bank.core.Accounts]
  - name: bank.core.Manager
    may: [bank.core.PutBranch, bank.core.Freeze, bank.core.Thaw, bank.core.Accounts]
  - name: bank.core.Visitor
errors:
  - {name: bank.core.NoBranch}
  - {name: bank.core.NoAccount, fields: [{name: account_id, type: bank.core.AccountId}]}
  - {name: bank.core.NotYours}
  - {name: bank.core.Frozen}
  - {name: bank.core.NoCredit}
  - {name: bank.core.NoBody}
  - {name: bank.core.Unexplained}
events:
  - {name: bank.core.BranchPut, fields: [{name: code, type: bank.core.BranchCode}]}
  - {name: bank.core.Opened, fields: [{name: account_id, type: bank.core.AccountId}, {name: region, type: String}]}
  - {name: bank.core.Changed, fields: [{name: account_id, type: bank.core.AccountId}, {name: before, type: Integer}]}
commands:
  - name: bank.core.PutBranch
    input: [{name: code, type: bank.core.BranchCode}, {name: region, type: String}]
    outcomes:
      - {name: no-body, input_absent: true, error: bank.core.NoBody}
      - name: updated
        updates: bank.core.Branch
        instance: code
        <<: &put
          sets: {region: input.region}
          emits: [bank.core.BranchPut]
          payload: {bank.core.BranchPut: {code: input.code}}
      - {name: created, unknown_instance: true, creates: bank.core.Branch, instance: code, <<: *put}
  - name: bank.core.Open
    input:
      - {name: branch, type: bank.core.BranchCode}
      - {name: tier, type: Optional<bank.core.Tier>}
      - {name: limit, type: bank.core.Amount}
      - {name: note, type: Optional<String>}
    response: [{name: number, type: bank.core.AccountId}]
    outcomes:
      - {name: no-branch, when_related: {via: input.branch, exists: false}, error: bank.core.NoBranch}
      - name: opened
        creates: bank.core.Account
        instance: account_id
        sets:
          holder: {caller: holder}
          branch: input.branch
          region: {related: {via: input.branch, field: region}}
          tier: {input: tier, else: Basic}
          credits: "0"
          limit: input.limit
          note: input.note
        emits: [bank.core.Opened]
        payload: {bank.core.Opened: {account_id: {response: number}, region: {related: {via: branch, field: region}}}}
      - {name: replayed, external: the request was seen before, replays: opened}
  - name: bank.core.Earn
    input: &account [{name: account_id, type: bank.core.AccountId}]
    outcomes:
      - name: earned
        updates: bank.core.Account
        instance: account_id
        sets: {credits: {increment: 1}}
        <<: &changed
          emits: [bank.core.Changed]
          payload: {bank.core.Changed: {account_id: input.account_id, before: {subject: credits}}}
      - &no-account
        name: no-account
        unknown_instance: true
        error: bank.core.NoAccount
        payload: {bank.core.NoAccount: {account_id: input.account_id}}
  - name: bank.core.Spend
    input: *account
    outcomes:
      - {name: not-yours, when_subject: {predicate: holder != caller.holder}, error: bank.core.NotYours}
      - {name: frozen, when_subject_state: Frozen, error: bank.core.Frozen}
      - {name: no-credit, when_subject: {predicate: credits < 2}, error: bank.core.NoCredit}
      - {name: spent, updates: bank.core.Account, instance: account_id, sets: {credits: {increment: -2}}, <<: *changed}
      - *no-account
  - name: bank.core.Freeze
    input: *account
    outcomes:
      - {name: unexplained, when_subject: {predicate: not defined(note)}, error: bank.core.Unexplained}
      - {name: frozen, when_state_changes: true, moves: bank.core.Account.freeze, instance: account_id, <<: *changed}
      - {name: still-frozen, preserves: bank.core.Account, instance: account_id}
      - *no-account
  - name: bank.core.Thaw
    input: *account
    outcomes:
      - {name: thawed, moves: bank.core.Account.thaw, instance: account_id, sets: {note: {cleared: true}}, <<: *changed}
      - {name: not-frozen, wrong_state: true, refuses: false}
  - name: bank.core.Close
    input: *account
    outcomes:
      - {name: gold-stays, when_subject: {field: tier, equals: Gold}, preserves: bank.core.Account, instance: account_id}
      - {name: closed, deletes: bank.core.Account, instance: account_id, <<: *changed}
      - *no-account
views:
  - name: bank.core.Accounts
    source: bank.core.Account
    consistency: read_your_writes
    fields:
      - {name: account_id, type: bank.core.AccountId}
      - {name: holder, type: bank.core.Holder}
      - {name: tier, type: bank.core.Tier}
      - {name: credits, type: Integer}
      - {name: limit, type: bank.core.Amount}
      - {name: note, type: Optional<String>}
      - {name: state, type: bank.core.Account.State}
      - {name: region_now, type: Optional<String>, field: {related: {via: branch, field: region}}}
components:
  - {component: bank, owns: {domains: [bank.core]}, reached_by: network,
     accepts: {commands: [bank.core.PutBranch, bank.core.Open, bank.core.Earn, bank.core.Spend, bank.core.Freeze, bank.core.Thaw, bank.core.Close]}}
