package search

// findPair compares 32 places at a time. It returns the first i for which
// first[i] is a and second[i] is b, once the bits of fold are set in both. If
// there is none it returns how many places it tried, which leaves fewer than 32.
// The slices are of one length.
//
//go:noescape
func findPair(first, second []byte, a, b, fold byte) (i int, found bool)
