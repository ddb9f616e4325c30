package workload_test

import (
	"fmt"
	"log"
	"net/mail"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload"
)

func ExampleGenerator() {
	spec, err := workload.Load("testdata/users.yml")
	if err != nil {
		log.Fatal(err)
	}
	type User struct {
		ID    int
		Email string
	}
	users, err := workload.Generator[User](spec, "user.create")
	if err != nil {
		log.Fatal(err)
	}
	emails, err := workload.Generator[string](spec, "user.create", "email")
	if err != nil {
		log.Fatal(err)
	}

	// A test would hand these to Args, or draw from them in rapid.Check.
	fmt.Printf("%+v\n", users.Example(1))
	fmt.Println(emails.Example(2))
	// Output:
	// {ID:5 Email:rmcua@example.org}
	// bgjl@example.org
}

func ExampleLoad() {
	_, err := workload.Load("testdata/typo.yml")
	fmt.Println(err)
	// Output:
	// testdata/typo.yml:3: effects.user.create.generator.minimun: unknown key "minimun"; did you mean "minimum"?
}

// This is the body of a test. TestExample runs it.
var t *testing.T

// The generator serves any property of rapid's, and the Args of a subject.
func ExampleMustGenerator() {
	emails := workload.MustGenerator[string](t, workload.MustLoad(t, "testdata/users.yml"), "user.create", "email")
	rapid.Check(t, func(t *rapid.T) {
		if _, err := mail.ParseAddress(emails.Draw(t, "email")); err != nil {
			t.Fatal(err)
		}
	})
}

func TestExample(test *testing.T) {
	t = test
	ExampleMustGenerator()
}
