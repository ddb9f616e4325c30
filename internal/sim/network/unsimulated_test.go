package network

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

// The simulated host is asked directly, so no real socket could be involved.
func TestAddressOfNoHostIsUnreachable(t *testing.T) {
	Begin()
	to := address{ip: ipv4(192, 0, 2, 1), port: 443}
	_, err := localhost.find(syscall.SOCK_STREAM, syscall.AF_INET, address{}, to)
	End()
	if !errors.Is(err, syscall.ENETUNREACH) || !strings.Contains(err.Error(), "Stress") {
		t.Errorf("the error is %v", err)
	}
	if text := Unsimulated(); !strings.Contains(text, "dialled 192.0.2.1:443, a server outside") {
		t.Errorf("the note is %q", text)
	}
	Begin()
	defer End()
	if text := Unsimulated(); text != "" {
		t.Errorf("the next execution has the note %q", text)
	}
}
