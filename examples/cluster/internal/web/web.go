// Package web is the little HTTP that the examples' services speak: a request is a URL, and its
// answer is a number.
package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// ErrRefused says that a server has turned a request down, and has done nothing.
var ErrRefused = errors.New("refused")

// A Handler answers a request, whose parameters are numbers.
type Handler func(parameter func(name string) int64) (int64, error)

// Serve serves handlers on port 80, by their paths. It returns only if that fails.
func Serve(handlers map[string]Handler) error {
	mux := http.NewServeMux()
	for path, handler := range handlers {
		mux.Handle(path, handler)
	}
	return http.ListenAndServe(":80", mux)
}

// ServeHTTP implements http.Handler.
func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h(func(name string) int64 {
		n, _ := strconv.ParseInt(r.FormValue(name), 10, 64) // one that is absent is 0
		return n
	})
	switch {
	case errors.Is(err, ErrRefused):
		w.WriteHeader(http.StatusConflict)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		fmt.Fprint(w, answer)
	}
}

// Call sends a request to the URL that format gives. It is a POST, which net/http never repeats.
func Call(timeout time.Duration, format string, args ...any) (int64, error) {
	client := http.Client{Timeout: timeout}
	response, err := client.Post("http://"+fmt.Sprintf(format, args...), "", nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return 0, err
	case response.StatusCode == http.StatusConflict:
		return 0, ErrRefused
	case response.StatusCode != http.StatusOK:
		return 0, errors.New(string(body))
	}
	return strconv.ParseInt(string(body), 10, 64)
}
