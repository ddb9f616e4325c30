# What a system does by itself: bindings that write, bounded retries, a periodic
# cause and a command that is awaited.
format: ess/27
system: dispatch
version: v1
domain: dispatch.jobs
types:
  - {name: dispatch.jobs.JobId, kind: newtype, of: Uuid}
  - {name: dispatch.jobs.TicketId, kind: newtype, of: Integer}
entities:
  - name: dispatch.jobs.Job
    identity: {name: job_id, type: dispatch.jobs.JobId}
    fields: [{name: urgent, type: Boolean}, {name: worker, type: Optional<String>}]
    lifecycle:
      initial: Waiting
      states: [Waiting, Assigned, Done]
      transitions:
        - {name: assign, from: [Waiting], to: Assigned}
        - {name: finish, from: [Waiting, Assigned], to: Done}
  - name: dispatch.jobs.Alert
    identity: {name: job_id, type: Uuid}
    fields: [{name: level, type: Integer}]
    lifecycle: {initial: Raised, states: [Raised]}
actors:
  - {name: dispatch.jobs.Client, may: [dispatch.jobs.Submit, dispatch.jobs.Finish]}
  - {name: dispatch.jobs.Scheduler, system: true, may: [dispatch.jobs.Assign]}
errors: [{name: dispatch.jobs.Conflict}, {name: dispatch.jobs.Down}, {name: dispatch.jobs.Rejected}]
events:
  - {name: dispatch.jobs.Submitted, fields: [{name: job_id, type: dispatch.jobs.JobId}, {name: urgent, type: Boolean}]}
  - {name: dispatch.jobs.Assigned, fields: [{name: job_id, type: dispatch.jobs.JobId}, {name: worker, type: String}]}
  - {name: dispatch.jobs.Finished, fields: [{name: job_id, type: dispatch.jobs.JobId}]}
  - {name: dispatch.jobs.Raised, fields: [{name: job_id, type: Uuid}]}
  - {name: dispatch.jobs.Billed, fields: [{name: job_id, type: dispatch.jobs.JobId}]}
  - {name: dispatch.jobs.Polled}
commands:
  - name: dispatch.jobs.Submit
    input: [{name: urgent, type: Boolean}]
    outcomes:
      - name: submitted
        creates: dispatch.jobs.Job
        instance: job_id
        sets: {urgent: input.urgent}
        emits: [dispatch.jobs.Submitted]
        payload: {dispatch.jobs.Submitted: {urgent: input.urgent}}
  - name: dispatch.jobs.Assign
    await_within: PT5S
    input: [{name: job_id, type: dispatch.jobs.JobId}, {name: worker, type: String}]
    outcomes:
      - name: assigned
        moves: dispatch.jobs.Job.assign
        instance: job_id
        sets: {worker: input.worker}
        emits: [dispatch.jobs.Assigned]
        payload: {dispatch.jobs.Assigned: {job_id: input.job_id, worker: input.worker}}
      - {name: conflict, wrong_state: true, error: dispatch.jobs.Conflict}
  - name: dispatch.jobs.Finish
    input: [{name: job_id, type: dispatch.jobs.JobId}]
    outcomes:
      - name: finished
        moves: dispatch.jobs.Job.finish
        instance: job_id
        emits: [dispatch.jobs.Finished]
        payload: {dispatch.jobs.Finished: {job_id: input.job_id}}
      - {name: conflict, wrong_state: true, error: dispatch.jobs.Conflict}
  - name: dispatch.jobs.Raise
    input: [{name: job_id, type: Uuid}, {name: level, type: Integer}]
    outcomes:
      - name: raised
        creates: dispatch.jobs.Alert
        instance: job_id
        sets: {level: input.level}
        emits: [dispatch.jobs.Raised]
        payload: {dispatch.jobs.Raised: {job_id: input.job_id}}
      - {name: raised-before, existing_instance: true, error: dispatch.jobs.Conflict}
  - name: dispatch.jobs.Bill
    input: [{name: job_id, type: dispatch.jobs.JobId}]
    outcomes:
      - {name: billed, emits: [dispatch.jobs.Billed], payload: {dispatch.jobs.Billed: {job_id: input.job_id}}}
      - {name: rejected, external: the ledger refuses it, error: dispatch.jobs.Rejected}
  - name: dispatch.jobs.Poll
    input: [{name: agent, type: String}, {name: status, type: String}]
    outcomes: [{name: polled, emits: [dispatch.jobs.Polled]}]
outcome_groups:
  - name: ledger
    commands: [dispatch.jobs.Bill]
    outcomes: [{name: down, external: the ledger is down, error: dispatch.jobs.Down}]
views:
  - name: dispatch.jobs.Jobs
    source: dispatch.jobs.Job
    consistency: read_your_writes
    fields:
      - {name: job_id, type: dispatch.jobs.JobId}
      - {name: worker, type: Optional<String>}
      - {name: state, type: dispatch.jobs.Job.State}
  - name: dispatch.jobs.Alerts
    source: dispatch.jobs.Alert
    fields: [{name: job_id, type: Uuid}, {name: level, type: Integer}]
conversions:
  - {from: dispatch.jobs.JobId, to: Uuid, because: An alert is named after its job.}
bindings:
  - id: raise-when-urgent
    when: {event: dispatch.jobs.Submitted, where: event.urgent == true}
    invoke: {command: dispatch.jobs.Raise}
    mapping: {job_id: event.job_id, level: 3}
    delivery: at_least_once
    on_failure: drop
  - id: bill-when-finished
    when: {event: dispatch.jobs.Finished}
    invoke: {command: dispatch.jobs.Bill}
    mapping: {job_id: event.job_id}
    delivery: at_most_once
    on_failure: {retry: {attempts: 3, final: [dispatch.jobs.Rejected]}}
  - id: poll
    when:
      periodic:
        every: PT2S
        anchor: host_activation
        first: after_period
        cadence: fixed_rate
        overlap: serial_per_instance
        missed: one_pending_drop_excess
        lifetime: host_instance
        cancellation: stop_acknowledged
        host:
          owner: dispatcher
          authority: session
          eligibility: host_boolean
          context_fields: [{name: agent, type: String}]
          read_fields: [{name: status, type: String}]
    invoke: {command: dispatch.jobs.Poll}
    mapping: {agent: host_context.agent, status: host_read.status}
    delivery: at_most_once
    on_failure: drop
components:
  - {component: dispatcher, owns: {domains: [dispatch.jobs]}}
