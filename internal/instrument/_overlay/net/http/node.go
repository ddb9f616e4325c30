package http

import "strconv"

// key keeps the connections of nodes apart in a Transport that they share, as they do DefaultTransport.
// One that another node had dialled would go round a partition, and hang after that node's crash.
//
//go:norace
func (cm *connectMethod) key() connectMethodKey {
	key := cm.unravelRealkey()
	if node := unravelNode(); node != 0 {
		unravelMute(1)
		key.proxy += " from node " + strconv.FormatUint(uint64(node), 10)
		unravelMute(-1)
	}
	return key
}
