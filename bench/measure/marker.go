package measure

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// marker starts the line on which a test gives its figures to the command that ran it.
const marker = "measured: "

func tell[T Result | Cost](figures T) {
	text, _ := json.Marshal(figures) // they are only numbers and text
	fmt.Printf("\n%s%s\n", marker, text)
}

// Read returns the figures in a test's output, if it gave any.
func Read[T Result | Cost](output []byte) (figures T, ok bool) {
	_, line, ok := bytes.Cut(output, []byte(marker))
	ok = ok && json.NewDecoder(bytes.NewReader(line)).Decode(&figures) == nil
	return figures, ok
}
