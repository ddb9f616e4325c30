// Package shrink makes failures smaller: scenarios, schedules and recorded histories.
//
// It runs nothing itself. It is handed a function that retries a candidate, and keeps
// those that still fail.
package shrink
