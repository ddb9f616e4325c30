package os

// unravelTempName draws the random part of a temporary name. Every execution with one seed
// draws the same, so a file that an earlier one left may have it. Trying again would take more
// steps and more random numbers each time, so another name of the same length is found unseen.
func unravelTempName(prefix, suffix string) string {
	name := nextRandom()
	unravelMute(1)
	defer unravelMute(-1)
	for range 100 {
		if _, err := lstatNolog(prefix + name + suffix); err != nil {
			break
		}
		other := ""
		for len(other) < len(name) {
			other = nextRandom() + other
		}
		name = other[len(other)-len(name):]
	}
	return name
}
