package main

import (
	"fmt"
	"go/build"
	"slices"
)

// filePatches lists the places where pkg tells of files, of programs that it starts, and of
// tests, and those where it touches memory that the compiler does not instrument.
func filePatches(pkg string) []patch {
	switch pkg {
	case "syscall":
		return syscallPatches()
	case "os":
		return osPatches()
	case "internal/testlog":
		return []patch{prepend("Logger", "if unravelLogs() { return unravelLogger{} }")}
	case "testing":
		return []patch{
			redirect("T.Run", "shouldFailFast", "unravelSkips(testName, false) || shouldFailFast("),
			prepend("T.Parallel", "if unravelSkips($0.name, true) { $0.SkipNow() }"),
		}
	}
	return cryptoPatches(pkg)
}

func syscallPatches() []patch {
	const start = `unravelChange("start", $0, true)`
	const afterCall = "runtime_exitsyscall(); unravelAfterCall(trap, a1, r1, err"
	buffers := map[string]string{
		"race.Enabled":    "unravelLive()",
		"race.ReadRange":  "unravelReadRange",
		"race.WriteRange": "unravelWriteRange",
	}
	switch build.Default.GOOS {
	case "windows":
		return []patch{respelled(buffers, "syscall_windows.go"), prepend("StartProcess", start)}
	case "linux":
		return []patch{
			respelled(buffers, "syscall_unix.go"), prepend("forkExec", start), prepend("Exec", start),
			redirect("Syscall", "runtime_exitsyscall", afterCall),
			redirect("Syscall6", "runtime_exitsyscall", afterCall),
			prepend("Syscall", beforeCall("$1, $2, $3", "args[1], args[2], args[3]")),
			prepend("Syscall6", beforeCall("$1, $2, $3, $4, $5, $6",
				"args[1], args[2], args[3], args[4], args[5], args[6]")),
		}
	}
	return []patch{respelled(buffers, "syscall_unix.go"), prepend("forkExec", start), prepend("Exec", start)}
}

func beforeCall(parameters, values string) string {
	const code = "args := unravelArgs{$0, %[1]s}; if unravelBeforeCall(&args) { return 0, 0, 0 }; %[1]s = %[2]s"
	return fmt.Sprintf(code, parameters, values)
}

func osPatches() []patch {
	list := []patch{
		redirect("CreateTemp", "nextRandom", "unravelTempName(prefix, suffix"),
		redirect("MkdirTemp", "nextRandom", "unravelTempName(prefix, suffix"),
	}
	if build.Default.GOOS == "linux" {
		return list
	}
	list = slices.Concat(list, pathPatches("", "$0", "$1", "$1"),
		pathPatches("Root.", "$0.unravelPath($1)", "$0.unravelPath($2)", "$2"))
	list = append(list,
		prepend("openDir", "unravelFileStep()"),
		prepend("Truncate", `unravelFileStep(); unravelChange("change", $0, true)`),
		prepend("Root.MkdirAll", `unravelFileStep(); unravelChange("create", $0.unravelPath($1), true)`))
	for _, name := range []string{"Chmod", "Chown"} {
		list = append(list, prepend("File."+name, `if $0 != nil { unravelChange("change", $0.name, true) }`))
	}
	for _, name := range []string{"read", "pread", "write", "pwrite", "seek", "readdir", "Stat", "Truncate", "Close"} {
		list = append(list, prepend("File."+name, "$0.unravelStep()"))
	}
	return list
}

// pathPatches patches the functions that package os and its Root both have. First and second
// are code for their paths, and flags for the flags of OpenFile.
func pathPatches(receiver, first, second, flags string) []patch {
	change := func(operation, path string, follow bool) string {
		return fmt.Sprintf("if unravelChange(%q, %s, %t) { return nil }", operation, path, follow)
	}
	site := func(name, code string) patch { return prepend(receiver+name, "unravelFileStep(); "+code) }
	return []patch{
		site("Stat", ""), site("Lstat", ""), site("Readlink", ""),
		site("OpenFile", "unravelOpen("+first+", "+flags+", true)"),
		site("Mkdir", change("create", first, false)),
		site("Symlink", change("create", second, false)),
		site("Link", change("change", first, true)+"; "+change("create", second, false)),
		site("Rename", change("rename", first, false)+"; "+change("write", second, false)),
		site("Remove", change("remove", first, false)),
		site("RemoveAll", change("remove", first, false)),
		site("Chmod", change("change", first, true)),
		site("Chown", change("change", first, true)),
		site("Lchown", change("change", first, false)),
		site("Chtimes", change("change", first, true)),
	}
}

// cryptoPatches makes each use of a hash or a cipher that has state one access to all of that state.
// Instrumenting these packages would make thousands of steps of a handshake, and their tables, which
// are built on first use, would make the steps depend on what the process did before.
func cryptoPatches(pkg string) []patch {
	const (
		reads  = "unravelAccess(unravelRead, $0)"
		writes = "unravelAccess(unravelWrite, $0)"
		hashes = writes + "; unravelAccessBytes(unravelRead, $1)"
		crypts = writes + "; unravelAccessBytes(unravelRead, $2); " +
			"unravelAccessBytes(unravelWrite, $1[:min(len($1), len($2))])"
	)
	digest := []patch{
		prepend("Digest.Write", hashes), prepend("Digest.Reset", writes), prepend("Digest.UnmarshalBinary", writes),
		prepend("Digest.Sum", reads), prepend("Digest.Clone", reads), prepend("Digest.AppendBinary", reads),
	}
	switch pkg {
	case "crypto/internal/fips140/sha256", "crypto/internal/fips140/sha512":
		return digest
	case "crypto/internal/fips140/sha3":
		return append(digest, prepend("SHAKE.Read", "unravelAccess(unravelWrite, &$0.d)"))
	case "crypto/internal/fips140/aes":
		return []patch{
			prepend("CTR.XORKeyStream", crypts),
			prepend("CBCEncrypter.CryptBlocks", crypts),
			prepend("CBCDecrypter.CryptBlocks", crypts),
		}
	}
	return nil
}
