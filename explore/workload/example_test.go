package workload_test

import (
	"fmt"
	"log"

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
