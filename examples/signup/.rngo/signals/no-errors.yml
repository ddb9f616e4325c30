type: sql
query: select count(*) from outputs where level = 'error'
expect: result == 0
