package model

import "hash/maphash"

var seed = maphash.MakeSeed()

func hashOf[V comparable](v V) uint64 { return maphash.Comparable(seed, v) }

// hashPair returns a term of a sum that hashes a collection of pairs.
func hashPair[K, V comparable](k K, v V) uint64 {
	h := hashOf(k) ^ hashOf(v)*0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0xd6e8feb86659fd93
}
