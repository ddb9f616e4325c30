package server

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestPostgresLivesAsLongAsItsTest(t *testing.T) {
	var url string
	ran := false
	t.Run("running", func(t *testing.T) {
		url = Postgres(t)
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), "CREATE TABLE t (n int)"); err != nil {
			t.Fatal(err)
		}
		ran = true
	})
	if !ran {
		return
	}
	if _, err := pgx.Connect(t.Context(), url); err == nil {
		t.Error("the server outlived its test")
	}
}
