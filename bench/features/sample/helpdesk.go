package sample

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore/ess"
)

// sections are those of the help desk's specification, for the queue numbered #.
var sections = []string{`
entities:
  - name: desk.help.Ticket#
    identity: {name: ticket_id, type: String}
    fields: [{name: priority, type: Integer}]
    lifecycle: {initial: Open, states: [Open, Solved], terminal: [Solved], transitions: [{name: solve, from: [Open], to: Solved}]}`, `
events:
  - {name: desk.help.Filed#, fields: [{name: ticket_id, type: String}]}`, `
commands:
  - name: desk.help.File#
    input: [{name: priority, type: Integer}]
    outcomes:
      - {name: too-low, when: priority < 1, error: desk.help.Refused}
      - name: filed
        creates: desk.help.Ticket#
        instance: ticket_id
        sets: {priority: input.priority}
        emits: [desk.help.Filed#]
        payload: {desk.help.Filed#: {ticket_id: {generated: true}}}
  - name: desk.help.Solve#
    input: [{name: ticket_id, type: String}]
    outcomes:
      - {name: solved, moves: desk.help.Ticket#.solve, instance: ticket_id}
      - {name: not-open, wrong_state: true, error: desk.help.Refused}`, `
views:
  - name: desk.help.Backlog#
    source: desk.help.Ticket#
    consistency: read_your_writes
    filter: state == Open
    fields: [{name: ticket_id, type: String}, {name: priority, type: Integer}]`,
}

// HelpDeskSpec writes the ESS specification of a help desk, and returns its path.
// Each queue has an entity, two commands and a view.
func HelpDeskSpec(t *testing.T, queues int) string {
	text := []byte("format: ess/27\nsystem: desk\nversion: v1\ndomain: desk.help\nerrors: [{name: desk.help.Refused}]")
	for _, section := range sections {
		key, entries, _ := strings.Cut(section, ":")
		text = fmt.Append(text, key, ":")
		for queue := range queues {
			text = fmt.Append(text, strings.ReplaceAll(entries, "#", strconv.Itoa(queue)))
		}
	}
	path := filepath.Join(t.TempDir(), "system.yaml")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// NewHelpDesk returns a correct implementation of [HelpDeskSpec].
func NewHelpDesk() ess.Target { return &helpDesk{open: map[string][]ess.Row{}} }

type helpDesk struct {
	ess.Target // nil, since the specification needs no other method

	mu     sync.Mutex
	open   map[string][]ess.Row // by queue; never changed in place
	issued int
}

func (*helpDesk) Identity() (ess.Identity, error) {
	return ess.Identity{Name: "desk", Version: "1"}, nil
}
func (*helpDesk) BeginScenario(ess.ScenarioContext) error { return nil }
func (*helpDesk) EndScenario(ess.ScenarioContext) error   { return nil }

func (d *helpDesk) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if queue, ok := strings.CutPrefix(r.Command, "desk.help.File"); ok {
		return d.file(queue, r.Input["priority"]), nil
	}
	return d.solve(strings.TrimPrefix(r.Command, "desk.help.Solve"), r.Input["ticket_id"]), nil
}

func (d *helpDesk) file(queue string, priority ess.Node) ess.CommandResult {
	if text := fmt.Sprint(priority); text == "0" || text[0] == '-' { // a float64 or a json.Number
		return ess.CommandResult{Outcome: "too-low", Error: "desk.help.Refused", Consistency: "now"}
	}
	d.issued++
	id := "T" + strconv.Itoa(d.issued)
	d.open[queue] = append(d.open[queue], ess.Row{"ticket_id": id, "priority": priority})
	filed := ess.ObservedEvent{Event: "desk.help.Filed" + queue, Payload: ess.Row{"ticket_id": id}}
	return ess.CommandResult{Outcome: "filed", DirectEvents: []ess.ObservedEvent{filed}, Consistency: "now"}
}

func (d *helpDesk) solve(queue string, id ess.Node) ess.CommandResult {
	rows := d.open[queue]
	for i, row := range rows {
		if row["ticket_id"] == id {
			d.open[queue] = append(rows[:i:i], rows[i+1:]...)
			return ess.CommandResult{Outcome: "solved", Consistency: "now"}
		}
	}
	return ess.CommandResult{Outcome: "not-open", Error: "desk.help.Refused", Consistency: "now"}
}

func (d *helpDesk) QueryView(r ess.ViewRequest) (ess.ViewResult, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return ess.ViewResult{Rows: d.open[strings.TrimPrefix(r.View, "desk.help.Backlog")]}, nil
}
