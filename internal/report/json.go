package report

// A timeline goes from a worker to its parent as JSON. Its thousands of steps share a few
// places, so those are written once.

import (
	"encoding/json"
	"fmt"
)

// timelineFields is a Timeline without its methods.
type timelineFields Timeline

type compactTimeline struct {
	*timelineFields
	Steps  []compactStep `json:"steps,omitempty"`
	Places []Place       `json:"places,omitempty"`
}

// A compactStep has indexes into compactTimeline.Places for its stack.
type compactStep struct {
	Step
	Stack []int `json:"stack,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t *Timeline) MarshalJSON() ([]byte, error) {
	compact := compactTimeline{timelineFields: (*timelineFields)(t), Steps: make([]compactStep, len(t.Steps))}
	indexes := map[Place]int{}
	for i, step := range t.Steps {
		stack := make([]int, len(step.Stack))
		for depth, place := range step.Stack {
			at, known := indexes[place]
			if !known {
				at = len(compact.Places)
				indexes[place] = at
				compact.Places = append(compact.Places, place)
			}
			stack[depth] = at
		}
		compact.Steps[i] = compactStep{Step: step, Stack: stack}
	}
	return json.Marshal(compact)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Timeline) UnmarshalJSON(text []byte) error {
	compact := compactTimeline{timelineFields: (*timelineFields)(t)}
	if err := json.Unmarshal(text, &compact); err != nil {
		return err
	}
	t.Steps = nil
	for _, c := range compact.Steps {
		step := c.Step
		for _, at := range c.Stack {
			if at < 0 || at >= len(compact.Places) {
				return fmt.Errorf("a timeline has no place %d", at)
			}
			step.Stack = append(step.Stack, compact.Places[at])
		}
		t.Steps = append(t.Steps, step)
	}
	return nil
}
