type: stream
command: >-
  sqlite3 -cmd 'create table users (email unique on conflict ignore, name, plan)' :memory:
format:
  type: sql
