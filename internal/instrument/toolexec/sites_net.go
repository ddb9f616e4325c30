package main

import "go/build"

// xsysPkg makes system calls of its own, so it is patched as package syscall is.
const xsysPkg = "golang.org/x/sys/unix"

// networkPatches lists every place where pkg calls the simulated network.
func networkPatches(pkg string) []patch {
	windows := build.Default.GOOS == "windows"
	switch {
	case pkg == "net":
		return append(socketPatches(), hostPatches()...)
	case pkg == "net/http":
		return []patch{wrapped("connectMethod.key")}
	case pkg == "os":
		return []patch{returns("Hostname", "unravelNode() != 0", "unravel.Hostname(), nil")}
	case pkg == "internal/poll":
		return pollPatches()
	case pkg == "syscall" && windows:
		const simulated = "if UnravelSimulated(int($0)) { return "
		const option = "(int($0), int($1), int($2), unsafe.Pointer($3), "
		return []patch{
			prepend("Setsockopt", simulated+"UnravelSetsockopt"+option+"int($4)) }"),
			prepend("Getsockopt", simulated+"UnravelGetsockopt"+option+"(*uint32)(unsafe.Pointer($4))) }"),
		}
	case pkg == "syscall" && build.Default.GOOS == "linux":
		// All other calls pass through here, where there is no room on the stack to do more.
		return append(descriptorPatches(""),
			prepend("RawSyscall6", "if UnravelSimulated(int($1)) { unravelUnknownCall = $0 }"))
	case pkg == "syscall":
		return descriptorPatches("")
	case pkg == xsysPkg && !windows:
		return descriptorPatches("syscall.")
	}
	return nil
}

// returns makes a function return results at once if a condition holds.
func returns(name, condition, results string) patch {
	return prepend(name, "if "+condition+" { return "+results+" }")
}

func socketPatches() []patch {
	simulated := func(method, call string) patch { return returns("netFD."+method, "$0.unravelSimulated()", call) }
	diverted := func(method, call string) patch { return returns("netFD."+method, "$0.unravelDiverted()", "$0."+call) }
	const (
		writeTo   = "unravelSend(writeToSyscallName, $1, $2)"
		writeMsg  = "unravelWriteMsg($1, $2, $3)"
		multicast = `if $0.fd.unravelSimulated() { unravelRefuse("multicast"); return nil }`
	)
	patches := []patch{
		returns("socket", "unravelSimulates($2, $3, $7)", "unravelOpen($0, $1, $2, $3, $5, $6, $7, $8)"),
		simulated("Close", "$0.unravelClose()"),
		simulated("shutdown", "$0.unravelShutdown($1)"),
		simulated("SetDeadline", "$0.unravelSetDeadline($1, true, true)"),
		simulated("SetReadDeadline", "$0.unravelSetDeadline($1, true, false)"),
		simulated("SetWriteDeadline", "$0.unravelSetDeadline($1, false, true)"),
		simulated("dup", `nil, unravelRefuse("the File of a socket")`),
		diverted("accept", "unravelAccept()"),
		diverted("Read", "unravelRead($1)"),
		diverted("readFrom", "unravelReadFrom($1)"),
		diverted("readFromInet4", "unravelReadFromInet($1, $2)"),
		diverted("readFromInet6", "unravelReadFromInet($1, $2)"),
		diverted("readMsg", "unravelReadMsg($1, $3)"),
		diverted("readMsgInet4", "unravelReadMsgInet($1, $3, $4)"),
		diverted("readMsgInet6", "unravelReadMsgInet($1, $3, $4)"),
		diverted("Write", "unravelSend(writeSyscallName, $1, nil)"),
		diverted("writeTo", writeTo), diverted("writeToInet4", writeTo), diverted("writeToInet6", writeTo),
		diverted("writeMsg", writeMsg), diverted("writeMsgInet4", writeMsg), diverted("writeMsgInet6", writeMsg),
		diverted("writeBuffers", "unravelWriteBuffers($1)"),
		returns("rawConn.Read", "$0.unravelRefused()", "unravelRefuseReal()"),
		returns("rawConn.Write", "$0.unravelRefused()", "unravelRefuseReal()"),
		prepend("listenIPv4MulticastUDP", multicast), prepend("listenIPv6MulticastUDP", multicast),

		// The kernel cannot copy to or from a simulated socket.
		returns("sendFile", "$0.unravelDiverted()", "0, nil, false"),
		returns("rawConn.PollFD", "$0.ok() && $0.fd.unravelDiverted()", "nil"),
	}
	if build.Default.GOOS == "linux" {
		patches = append(patches,
			redirect("spliceFrom", "pollSplice", "unravelSplice("),
			redirect("spliceTo", "pollSplice", "unravelSplice("),
			returns("supportsMultipathTCP", "unravelControlled()", "false"))
	}
	return patches
}

// hostPatches hide what depends on the machine, or on what the process did before.
func hostPatches() []patch {
	executing := func(name, results string) patch { return returns(name, "unravelExecuting()", results) }
	patches := []patch{
		returns("supportsIPv4", "unravelControlled()", "true"),
		returns("supportsIPv6", "unravelControlled()", "true"),
		returns("supportsIPv4map", "unravelControlled()", "true"),
		executing("interfaceTable", "unravelInterfaces($0), nil"),
		executing("interfaceAddrTable", "unravelInterfaceAddrs($0), nil"),
		executing("interfaceMulticastAddrTable", "nil, nil"),
		prepend("ipv6ZoneCache.update", muted),

		prepend("systemConf", muted),
		executing("conf.mustUseGoResolver", "true"),
		executing("conf.lookupOrder", "hostLookupFilesDNS, unravelDNSConfig()"),
		executing("getSystemDNSConfig", "unravelDNSConfig()"),
		executing("lookupStaticHost", "unravelLookupHost($0)"),
		executing("lookupStaticAddr", "unravelLookupAddr($0)"),
		executing("sortByRFC6724", ""),
		returns("Resolver.tryOneName", "unravelExecuting() && ($0 == nil || $0.Dial == nil)",
			`dnsmessage.Parser{}, "", unravelNoSuchHost($3)`),
		// Lookups are not shared: one that an execution left half done would hold up all later ones.
		executing("Resolver.getLookupGroup", "new(singleflight.Group)"),
	}
	if build.Default.GOOS != "windows" {
		patches = append(patches, prepend("goLookupPort", muted))
	}
	return patches
}

func pollPatches() []patch {
	simulated := func(method, call string) patch { return returns("FD."+method, "$0.Unravel != nil", call) }
	return []patch{
		field("FD", "Unravel unravelSocket"),
		simulated("SetsockoptInt", "$0.unravelSetInt($1, $2, $3)"),
		simulated("SetsockoptLinger", "$0.unravelSetLinger($1, $2, $3)"),
		simulated("GetsockoptInt", "$0.unravelGetInt($1, $2)"),
		simulated("RawControl", "UnravelError($0.Unravel.Control($1))"),
		simulated("RawRead", "UnravelError($0.Unravel.Read($1))"),
		simulated("RawWrite", "UnravelError($0.Unravel.Write($1))"),
	}
}

// descriptorPatches divert the system calls that take the descriptor of a socket. The
// qualifier names package syscall.
func descriptorPatches(qualifier string) []patch {
	simulated := "if " + qualifier + "UnravelSimulated($0) { "
	diverted := func(name, call string) patch { return prepend(name, simulated+"return "+qualifier+call+" }") }
	return []patch{
		diverted("read", "UnravelRecvfrom($0, $1, 0, nil, nil)"),
		diverted("write", "UnravelSendto($0, $1, nil, 0)"),
		diverted("recvfrom", "UnravelRecvfrom($0, $1, $2, unsafe.Pointer($3), (*uint32)($4))"),
		prepend("sendto", simulated+"_, err := "+qualifier+"UnravelSendto($0, $1, $3, int($4)); return err }"),
		diverted("Shutdown", "UnravelShutdown($0, $1)"),
		diverted("getsockname", "UnravelGetname($0, false, unsafe.Pointer($1), (*uint32)($2))"),
		diverted("getpeername", "UnravelGetname($0, true, unsafe.Pointer($1), (*uint32)($2))"),
		diverted("setsockopt", "UnravelSetsockopt($0, $1, $2, $3, int($4))"),
		diverted("getsockopt", "UnravelGetsockopt($0, $1, $2, $3, (*uint32)($4))"),
		prepend("recvmsg", simulated+"return -1, "+qualifier+`UnravelNetwork().Refuse("a raw recvmsg") }`),
		prepend("sendmsg", simulated+"return -1, "+qualifier+`UnravelNetwork().Refuse("a raw sendmsg") }`),
	}
}
