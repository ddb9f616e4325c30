// Package long has the long executions that command compare searches.
package long
