package runtime

import "unsafe"

// sysMap asks for huge pages for the heap. A worker is short-lived and touches most of its heap
// only once, so faults on small pages would take a tenth of its time.
func sysMap(v unsafe.Pointer, n uintptr, stat *sysMemStat, name string) {
	unravelRealsysMap(v, n, stat, name)
	if name == "heap" && debug.disablethp == 0 {
		sysHugePage(v, n)
	}
}
