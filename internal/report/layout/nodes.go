package layout

// This file adds to a timeline the faults of an execution, and the messages between its hosts.

import (
	"strconv"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// placeIncidents finds where the incidents of a trace fall among its events.
func (t *trace) placeIncidents(recorded *run.Trace) {
	t.nodes, t.incidents = recorded.Nodes, recorded.Incidents
	index, position := 0, 0
	for _, incident := range t.incidents {
		for ; index < len(t.events) && position < incident.Position; index++ {
			position++
			if e := &t.events[index]; e.Kind == sim.Gap {
				position += int(e.Arg) - 1
			}
		}
		t.incidentAt = append(t.incidentAt, index)
	}
}

// ofNode returns the lane that all goroutines of a node share, and adds it if there is none.
func (ls *lanes) ofNode(name string) int {
	lane, known := ls.nodes[name]
	if !known {
		lane = len(ls.names)
		ls.nodes[name], ls.names = lane, append(ls.names, "node "+name)
	}
	return lane
}

// incidents adds the steps of those that came before the event with an index.
func (w *walk) incidents(before int) {
	t := w.trace
	for ; w.told < len(t.incidents) && t.incidentAt[w.told] <= before; w.told++ {
		incident := &t.incidents[w.told]
		w.now = max(w.now, incident.At) // the trace may have left out a move of the clock
		w.add(w.incident(incident))
	}
}

func (w *walk) incident(incident *sim.Incident) report.Step {
	step := report.Step{Role: report.SwitchRow, Call: -1, Text: incident.Text, Weight: report.Essential}
	step.Span = incident.Span
	if incident.Quote != "" && !w.Private {
		step.Text += ": " + strconv.Quote(incident.Quote)
	}
	switch incident.Kind {
	case sim.FaultBegins:
		step.Preempted = true
		if stack := w.trace.resolve(incident.Stack); stack.outsideLibrary() {
			step.Stack = stack.User[:min(len(stack.User), maxFrames)]
		}
	case sim.ClientMessage:
		step.Role, step.Weight, step.Message = report.StepRow, contextWeight, true
	case sim.NodeMessage:
		step.Role, step.Weight, step.Message = report.StepRow, 0, true
	}
	if incident.Node == "" {
		step.Lane = w.lanes.ofFaults()
	} else {
		step.Lane = w.lanes.ofNode(incident.Node)
	}
	return step
}

// ofFaults returns the lane of the faults that befall no node.
func (ls *lanes) ofFaults() int {
	lane := ls.ofNode("")
	ls.names[lane] = "faults"
	return lane
}
