//go:build !amd64

package search

func findPair(_, _ []byte, _, _, _ byte) (i int, found bool) { return 0, false }
