// Package internal holds the source of the agent, and of the packages that it imports.
package internal

import "embed"

// AgentSource is that source, as a part of this directory's tree.
//
//go:embed check/agent/*.go check/serve/*.go check/worker/*.go fileutil/atomicfile/*.go instrument/hook/*.go
//go:embed report/*.go report/layout/*.go report/saved/*.go report/source/*.go run/*.go run/function/*.go
//go:embed sim/*.go sim/fileguard/*.go sim/network/*.go sim/search/*.go subject/scenario/*.go
var AgentSource embed.FS
