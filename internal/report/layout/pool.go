package layout

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// poolDrops says where the failure needs a sync.Pool to have lost an item, which the timeline does not show.
func (l *layout) poolDrops() (paragraphs []string) {
	for i := range l.trace.events {
		if e := &l.trace.events[i]; e.Kind != hook.Choose || !e.Chosen {
			continue
		}
		if s := l.trace.resolve(l.trace.stacks[i]); s.Callee.Package() == "sync" {
			text := "it needs a sync.Pool to have dropped an item, as it may at any time, before the Get at "
			text += s.Top().String()
			if !slices.Contains(paragraphs, text) {
				paragraphs = append(paragraphs, text)
			}
		}
	}
	return paragraphs
}
