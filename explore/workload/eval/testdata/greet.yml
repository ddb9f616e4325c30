channels:
  shout:
    type: exec
    format:
      type: template
      template: echo 'hello, {{data}}' | tr a-z A-Z
effects:
  greet:
    channel: shout
    generator: {type: constant, value: O'Connor}
signals:
  reply:
    type: sql
    query: select distinct data from outputs
    expect: result.startsWith('HELLO')
