# Views with parameters, order, pages and aggregates, and one without identities.
format: ess/23
system: reports
version: v1
domain: reports.calls
types:
  - {name: reports.calls.CallId, kind: newtype, of: String}
  - {name: reports.calls.Row, kind: struct, fields: [{name: queue, type: String}, {name: seconds, type: Integer}]}
entities:
  - name: reports.calls.Call
    identity: {name: call_id, type: reports.calls.CallId}
    fields: [{name: queue, type: String}, {name: seconds, type: Integer}, {name: cost, type: Optional<Decimal>}]
    lifecycle:
      initial: Live
      states: [Live, Ended]
      transitions: [{name: end, from: [Live], to: Ended}]
errors: [{name: reports.calls.Over}, {name: reports.calls.Busy}]
events:
  - {name: reports.calls.Recorded, fields: [{name: call_id, type: reports.calls.CallId}]}
commands:
  - name: reports.calls.Record
    input: [{name: queue, type: String}, {name: seconds, type: Integer}, {name: cost, type: Optional<Decimal>}, {name: over, type: Boolean}]
    outcomes:
      - name: busy
        when_related: {entity: reports.calls.Call, where: [queue == input.queue, state == Live], count: {gte: 3}}
        error: reports.calls.Busy
      - name: recorded-ended
        when: over
        into: Ended
        <<: &record
          creates: reports.calls.Call
          instance: call_id
          sets: {queue: input.queue, seconds: input.seconds, cost: input.cost}
          emits: [reports.calls.Recorded]
      - {name: recorded, <<: *record}
  - name: reports.calls.End
    input: [{name: call_id, type: reports.calls.CallId}]
    outcomes:
      - {name: ended, moves: reports.calls.Call.end, instance: call_id}
      - {name: over, wrong_state: true, error: reports.calls.Over}
views:
  - {name: reports.calls.Anonymous, source: reports.calls.Call, shape: reports.calls.Row, filter: state == Live}
  - name: reports.calls.Longest
    source: reports.calls.Call
    consistency: read_your_writes
    params: [{name: queue, type: String}, {name: page, type: Integer}, {name: size, type: Integer}]
    filter: queue == param.queue
    order_by: [seconds desc]
    paging: {page: page, size: size, first_page: 1, total: true}
    fields: [{name: call_id, type: reports.calls.CallId}, {name: seconds, type: Integer}]
  - name: reports.calls.ByQueue
    source: reports.calls.Call
    consistency: read_your_writes
    group_by: [queue]
    fields:
      - {name: queue, type: String}
      - {name: calls, type: Integer, aggregate: {count: {}}}
      - {name: ended, type: Integer, aggregate: {count: {}, where: state == Ended}}
      - {name: total, type: Integer, aggregate: {sum: seconds}}
      - {name: spent, type: Optional<Decimal>, aggregate: {sum: cost, skip_absent: true}}
      - {name: shortest, type: Optional<Integer>, aggregate: {min: seconds}}
      - {name: mean, type: Optional<Decimal>, aggregate: {avg: seconds}}
  - name: reports.calls.Overall
    source: reports.calls.Call
    fields:
      - {name: queues, type: Integer, aggregate: {count_distinct: queue}}
      - {name: longest, type: Optional<Integer>, aggregate: {max: seconds}}
