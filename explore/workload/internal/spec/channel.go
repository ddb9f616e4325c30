package spec

import (
	"errors"
	"strings"

	"github.com/unravel-go/unravel/explore/workload/internal/format"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
)

func (c *compiler) channel(e entry) *Channel {
	n, ch := e.node, &Channel{Name: e.name, format: format.Plain{}}
	if !n.Map() {
		return ch
	}
	allow(n, "type", "command", "format")
	if n.Lookup("target") != nil && n.Get("type") == nil {
		return ch // allow has said what replaced it
	}
	switch oneOf(require(n, "type"), "channel type", "stream", "exec") {
	case "stream":
		command, ok := require(n, "command").Text()
		ch.Command = command
		if ok && (strings.TrimSpace(command) == "" || strings.Contains(command, "\x00")) {
			n.Get("command").Errorf("a command cannot be empty or hold a NUL character")
		}
	case "exec":
		ch.Exec, ch.format = true, format.Command{}
		if command := n.Get("command"); command != nil {
			command.Errorf("an exec channel has no command; write it as a format of type template")
		}
	}
	if f := n.Get("format"); f.Map() {
		ch.readFormat(f)
	}
	return ch
}

func (ch *Channel) readFormat(n *tree.Node) {
	switch oneOf(require(n, "type"), "format type", "sql", "template") {
	case "sql":
		allow(n, "type")
		ch.format = nil
		if ch.Exec {
			n.Errorf("an exec channel would run this SQL as a shell command; use a stream, or {{sql …}} in a template")
		}
	case "template":
		allow(n, "type", "template")
		source, ok := require(n, "template").Text()
		if !ok {
			return
		}
		var err error
		if ch.Exec {
			ch.format, err = format.Shell(source)
		} else {
			ch.format, err = format.Stream(source, ch.Command)
		}
		if errors.Is(err, format.ErrStream) {
			n.Errorf("%v", err)
		} else if err != nil {
			n.Get("template").Errorf("%v", err)
		}
	}
}
