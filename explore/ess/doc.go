// Package ess tests a system against its ESS specification.
//
// ESS (https://github.com/beyond10x/ess) describes a system in YAML: entities
// with lifecycles, commands with named outcomes, events and views. Write a
// [Target] that passes commands and reads on to your system, and the
// specification is the model for three kinds of test:
//
//   - [Run] runs one short scenario for each outcome, move and refusal.
//   - [Explore] runs long random sequences, and checks every view after every
//     command.
//   - [Subject] runs commands concurrently, under unravel's scheduler or on real
//     threads. [ExploreConcurrent] does the same in the form that ESS gives it.
//
// None needs the ess program. The types have the names and fields of the Go
// package that ESS generates, so a target moves between the two by changing an
// import.
package ess
