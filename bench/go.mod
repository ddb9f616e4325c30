module github.com/unravel-go/unravel/bench

go 1.26.0

replace github.com/unravel-go/unravel => ../

require (
	github.com/alphadose/haxmap v1.4.1
	github.com/bytedance/gopkg v0.1.4
	github.com/enriquebris/goconcurrentqueue v0.7.0
	github.com/maypok86/otter/v2 v2.3.0
	github.com/panjf2000/ants/v2 v2.11.3
	github.com/puzpuzpuz/xsync/v3 v3.0.0
	github.com/spf13/afero v1.16.1
	github.com/unravel-go/unravel v0.0.0
	golang.org/x/sync v0.25.0
	golang.org/x/time v0.16.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/anishathalye/porcupine v1.3.1 // indirect
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/kr/text v0.2.0 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	github.com/stretchr/testify v1.11.1 // indirect
	go.uber.org/goleak v1.3.0 // indirect
	golang.org/x/exp v0.0.0-20240823005443-9b4947da3948 // indirect
	golang.org/x/text v0.42.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
